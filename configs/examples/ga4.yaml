# Google Analytics 4 or Firebase: BigQuery's daily tables, exported as JSON Lines, Avro or Parquet.
timezone: UTC  # your property's reporting time zone
lag_days: 3  # Google adds late events to a day's table for up to three days
events:
  path: &files "ga4/events_[0-9]*"  # events_intraday_* and events_fresh_* repeat these rows
  player: user_pseudo_id
  time: event_timestamp
  event: event_name
  session: event_params.ga_session_id
  exclude:  # logged with nobody playing
    event_name:
      - session_start  # also when the device wakes the app in the background
      - notification_receive
      - notification_dismiss
      - app_update
      - app_exception
      - app_remove
      - app_clear_data
      - os_update
      - app_store_refund
      - app_store_subscription_cancel
      - app_store_subscription_convert
      - app_store_subscription_renew
payments:
  path: *files
  where: {event_name: [in_app_purchase, purchase]}
  player: user_pseudo_id
  time: event_timestamp
  amount: event_value_in_usd
aliases:  # an installation counts as the account that signed in on it
  path: *files
  alias: user_pseudo_id
  player: user_id
  defaults: {user_id: ""}  # absent if nobody signs in
