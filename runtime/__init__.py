"""What the annotation and generation libraries share: errors, settings, hardware, training."""
