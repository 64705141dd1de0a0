"""One person over time: visits, score forecasts and reliable changes of voice."""
