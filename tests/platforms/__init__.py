"""Stateful stand-ins for the four platforms, on loopback. None was compared with the real one."""
