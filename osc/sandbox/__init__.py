"""A rehearsal cloud and its hosts, which the product reaches only over HTTP and SSH."""
