"""The screens that record sessions, and that edit and run studies."""
