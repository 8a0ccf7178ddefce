"""The logs of providers, gateways, tracing services and test tools: one file for each. logs.py lists them."""
