"""Secret detection and masking, encryption keys, and SSRF protection."""
