"""The verifier: a pretrained image-text model, which looks at what is large enough to recognise."""
