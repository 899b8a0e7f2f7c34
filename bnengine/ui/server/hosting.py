"""The limits that apply once the app is open to other people's computers."""

import psutil
import streamlit as st

LOOPBACK = frozenset({"localhost", "127.0.0.1", "::1", "[::1]"})

UPLOAD_MEGABYTES = 20
MOST_VISITORS = 200
IDLE_HOURS = 2
PRIVATE_IDLE_HOURS = 7 * 24
# Percentages of the machine's memory: at the first no one new is let in, at the second jobs stop.
MEMORY_SHORT = 50
MEMORY_OUT = 75

ADVICE = "Try again later, or run bnengine on your own computer."


def hosted() -> bool:
    """Whether the server answers to any other name than this computer's own."""
    names = {st.get_option("server.address"), *st.get_option("server.allowedHosts")}
    return not names <= LOOPBACK


def memory_beyond(percent: float) -> bool:
    """Whether a hosted app holds more than this share of the machine's memory."""
    return hosted() and psutil.Process().memory_percent() > percent
