"""The public verbs, each a short script over the layers below."""
