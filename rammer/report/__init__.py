"""Showing threads and results to people. Whatever a reviewer wrote stays text in every medium."""
