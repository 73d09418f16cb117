"""Super-resolution models, which deblur and upscale a scan before detection."""
