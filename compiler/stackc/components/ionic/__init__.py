"""Pensando's verbs provider."""
