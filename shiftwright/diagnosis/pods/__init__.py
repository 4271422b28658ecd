"""What several rules need to know about pods: their workloads, and why one is Pending."""
