"""The fix loop: test, diagnose, fix, and escalate if tests still fail."""
