"""Broadcom's verbs provider."""
