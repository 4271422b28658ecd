"""What extends the API server or runs beside it: webhooks, aggregated APIs, add-on operators and alerts."""
