# Amplitude: the Export API's zip archives, as they come or unpacked.
timezone: UTC  # keep it: event_time is in UTC and does not say so
events:
  path: &files amplitude
  id: uuid
  player: amplitude_id
  time: event_time
  event: event_type
  session: session_id
  exclude:  # logged with nobody playing
    session_id: -1  # outside any session. Remove this line if your server sends the play itself
    event_type:
      - session_start  # also when the device wakes the app in the background
      - session_end
      - "[Amplitude] Application Updated"
payments:  # any event may carry revenue
  path: *files
  exclude: {event_type: [verified_revenue, unverified_revenue]}  # these accompany a purchase
  id: uuid
  player: amplitude_id
  time: event_time
  total: event_properties.$revenue
  amount: event_properties.$price
  quantity: event_properties.$quantity
  currency: event_properties.$currency
  rates: {USD: 1}  # add each currency that you sell in, such as JPY: 0.0067
  defaults:
    event_properties.$revenue: ""
    event_properties.$price: ""
    event_properties.$quantity: 1
    event_properties.$currency: USD
aliases:  # an anonymous player counts as the account that they later sign in to
  path: *files
  alias: amplitude_id
  player: user_id
  defaults: {user_id: ""}  # absent if nobody signs in
