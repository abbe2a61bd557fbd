# A collectible card game, sized like the CCG data of Zhao and others. Its content is invented.
players: 28380
until: 2019-12-09
timezone: Asia/Shanghai
day_length: 171.5
sessions: 2.2
pace: 14
closing: logout
lifecycle: {arrivals: 0.06, engagement: 0, spread: 3.3, departure: -4.4, novice: 7.5, farewell: 0.45, lapse: 0.6}
economy: {prices: [6, 18, 30, 68, 128, 328], appetite: -5.5}

circle_size: 75
relations:
  guild: {}

routines:
  tutorial:
    steps: ["tutorial_{}_start", tap, hint, tap, hint, "tutorial_{}_done"]
    variants: [cards, decks, dates, clues, home]
    weight: 0.02
    tilt: {novice: 7, level: -8}
  story:
    steps: ["case_{}_open", dialogue, choice, clue, dialogue, choice, clue, "case_{}_close"]
    variants: [letter, gallery, train, orchard, theatre, clinic, regatta, auction, lighthouse,
               archive, carnival, embassy, vineyard, observatory, tribunal, finale]
    follows: level
    weight: 8
    tilt: {level: -1}
  debate:
    steps: ["debate_{}_start", draw_card, play_card, end_turn, draw_card, play_card, end_turn,
            "debate_{}_end"]
    variants: [witness, rival, reporter, banker, doctor, professor, smuggler, heiress, inspector,
               judge, diplomat, stranger]
    weight: 10
  arena:
    steps: [arena_queue, draw_card, play_card, end_turn, draw_card, play_card, end_turn,
            "arena_{}_end"]
    variants: [bronze, silver, gold, platinum, diamond, master]
    follows: level
    weight: 2.5
    tilt: {level: 1, vip: 1.5}
  date:
    steps: ["date_{}_start", dialogue, choice, dialogue, choice, dialogue, "date_{}_end"]
    variants: [cafe, park, cinema, beach, museum, funfair, bookshop, rooftop, aquarium, concert,
               garden, market]
    weight: 5
  phone:
    steps: [phone_open, "call_{}", dialogue, choice, dialogue, choice]
    variants: [detective, painter, surgeon, pilot, lawyer, chef]
    weight: 3
  gift:
    steps: [gifts_open, "give_{}"]
    variants: [flowers, sweets, book, scarf, watch, record, tea, photo]
    weight: 2
    tilt: {vip: 1.5}
  daily_task:
    steps: ["task_{}_accept", tap, clue, tap, clue, "task_{}_award"]
    variants: [filing, interview, research, errand, stakeout, study, tidy, puzzle]
    weight: 5
  deck:
    steps: [deck_open, "deck_{}", deck_save]
    variants: [swap, sort, rename, copy, auto_fill, share, delete]
    weight: 2
  album:
    steps: [album_open, "album_{}"]
    variants: [cards, scenes, voices, letters, medals, music, outfits, endings]
  home:
    steps: [home_open, "place_{}"]
    variants: [sofa, lamp, plant, rug, shelf, painting, piano, cat_bed]
    weight: 1.5
  guild:
    steps: [guild_hall, "guild_{}"]
    variants: [check_in, donate, chat, request, puzzle, shop, contest, vote]
    weight: 2.5
    tilt: {level: 0.8, vip: 1.5}
  festival:
    steps: [festival_open, "festival_{}", tap, tap]
    variants: [lanterns, fireworks, quiz, baking, snow, parade, masks, kites]
    weight: 1.5
  shop:
    steps: [shop_open, "shop_view_{}", shop_close]
    variants: [offers, packs, outfits, passes, furniture, stamina]
    tilt: {vip: 2}
  mail: {steps: [mail_open, mail_claim], weight: 1.5}
  sign_in:
    steps: ["sign_in_vip_{}"]
    variants: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    follows: vip
    weight: 2
  # Players who have decided to leave spend their hoard on these.
  lottery:
    steps: ["lottery_{}", card_reveal, "lottery_{}", card_reveal]
    variants: [common, rare, limited, friendship, birthday]
    weight: 1.5
    tilt: {leaving: 2.2, vip: 2}
  upgrade_card:
    steps: [cards_open, "upgrade_{}", "upgrade_{}", "upgrade_{}", "upgrade_{}"]
    variants: [logic, empathy, intuition, charm, courage, wit]
    weight: 1.5
    tilt: {leaving: 2.4}
  evolve_card:
    steps: [cards_open, "evolve_{}", "evolve_{}", "evolve_{}"]
    variants: [common, rare, epic, legendary]
    weight: 0.7
    tilt: {leaving: 2.4}
  redeem: {steps: [redeem_gift, settlement_reward], tilt: {leaving: 2.2}}
  recharge: {steps: [checkout_open, recharge], trigger: purchase}
  level_up: {steps: [level_up], trigger: level_up}

styles:
  reader: {share: 45, routines: {story: 1.8, date: 2, phone: 2}, moves: {collector: 0.06}}
  collector: {share: 35, routines: {album: 3, home: 3, gift: 2, festival: 2}}
  tactician: {share: 20, routines: {debate: 1.6, arena: 3, deck: 3}, moves: {collector: 0.03}}

portrait:
  # Attributes
  level: level
  vip_level: vip
  days_since_install: tenure
  days_played: days_played
  total_online_minutes: total_minutes
  deck_power: {of: level, scale: 260, personal: 0.2}
  # Returns on time
  cards_rewarded: {of: rewards, scale: 0.6, noise: 0.1}
  coins_earned: {of: rewards, scale: 40, noise: 0.15}
  coins_per_minute: {of: reward_rate, scale: 40, noise: 0.08}
  win_rate: win_rate
  # Consumption
  total_recharge: total_spend
  total_orders: total_purchases
  gem_balance: {of: hoard, scale: 8, personal: 0.6, noise: 0.2}
  shop_visits: shop
  lottery_draws: {of: lottery, scale: 2}
  card_upgrades: {of: upgrade_card, scale: 4}
  card_evolutions: {of: evolve_card, scale: 3}
  gifts_redeemed: redeem
  gifts_given: gift
  # Habits
  longest_session_minutes: longest_session
  first_login_hour: first_hour
  last_logout_hour: last_hour
  levels_gained: level_up
  cases_played: story
  debates: debate
  arena_matches: arena
  dates: date
  daily_tasks: daily_task
  deck_edits: deck
