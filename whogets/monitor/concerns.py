"""TRANSITION: for assets/batches.py."""

from whogets.monitor.failures import Failure

__all__ = ["Failure"]
