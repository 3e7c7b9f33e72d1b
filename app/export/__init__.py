"""Tables, BIDS data sets and reports made from sessions."""
