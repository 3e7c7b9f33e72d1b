"""`foveate doctor`."""

import typer


def doctor() -> None:
    """Check the system libraries, models, screens and cameras, and print a fix for each problem."""
    from .diagnostics import run_checks

    has_problem = False
    for subject, details, remedy in run_checks():
        print(f"{'PROBLEM' if remedy else 'ok':8}{subject:18}{details}", flush=True)
        if remedy:
            has_problem = True
            print(f"{'':26}Fix: {remedy}.", flush=True)
    raise typer.Exit(has_problem)


COMMANDS = (doctor,)
