# Google Analytics 4 or Firebase: BigQuery's events_* tables, exported as JSON Lines or Parquet.
timezone: UTC  # your property's reporting time zone
lag_days: 3  # Google adds late events to a day's table for up to three days
events:
  path: "ga4/events_*"
  player: user_pseudo_id
  time: event_timestamp
  event: event_name
  session: event_params.ga_session_id
  exclude:  # logged with nobody playing
    event_name: [notification_receive, notification_dismiss, app_remove, app_clear_data, os_update]
payments:
  path: "ga4/events_*"
  where: {event_name: [in_app_purchase, purchase]}
  player: user_pseudo_id
  time: event_timestamp
  amount: event_value_in_usd
