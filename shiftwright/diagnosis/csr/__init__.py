"""Judging the CSRs of kubelets."""
