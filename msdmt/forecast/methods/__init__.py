"""The methods behind the rows of configs/rows.yaml. Each follows `forecast.method.Method`."""
