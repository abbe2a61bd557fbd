# A mobile action game, sized like the ACT data of Zhao and others. Its content is invented.
players: 32843
until: 2019-12-09
timezone: Asia/Shanghai
day_length: 265
sessions: 2.4
pace: 18
closing: logout
lifecycle: {arrivals: 0.045, engagement: -0.3, spread: 1.8, departure: -4, novice: 4, farewell: 0.3, lapse: 0.7}
economy: {prices: [6, 30, 68, 128, 328, 648], appetite: -4.93}

circle_size: 30
relations:
  chat: {degree: 10.365, inside: 0.65, directed: true, weighted: true}
  friend: {degree: 8.585, inside: 0.85, directed: true}
  team: {degree: 145.54, inside: 0.25, weighted: true}

routines:
  tutorial:
    steps: ["tutorial_{}_start", attack, hint, attack, hint, "tutorial_{}_done"]
    variants: [moving, combos, blocking, gear, skills, map]
    weight: 0.02
    tilt: {novice: 7, level: -8}
  story:
    steps: ["story_{}_start", attack, dodge, skill, attack, dodge, skill, attack, "story_{}_done"]
    variants: [village, ferry, teahouse, market, bamboo, manor, canal, prison, desert, fortress,
               monastery, glacier, harbour, island, tombs, capital, palace, summit, abyss, epilogue]
    follows: level
    weight: 8
    tilt: {level: -1}
  dungeon:
    steps: ["dungeon_{}_enter", attack, block, skill, attack, block, skill, "dungeon_{}_exit", loot]
    variants: [cave, mine, marsh, crypt, pagoda, shipwreck, forge, grove, ravine, vault, sewer,
               barracks, library, volcano, labyrinth, observatory]
    weight: 8
  duel:
    steps: ["duel_{}_start", attack, dodge, block, attack, dodge, block, attack, "duel_{}_end"]
    variants: [sword, sabre, spear, staff, fists, daggers, hammer, whip, fan, bow]
    weight: 5
    tilt: {vip: 1.5}
  boss:
    steps: ["boss_{}_engage", skill, dodge, potion, skill, dodge, potion, skill, "boss_{}_end"]
    variants: [tiger, bandit_king, monk, general, serpent, assassin, crane, warlord, ghost, dragon]
    weight: 1.5
    tilt: {level: 1.5}
  battlefield:
    steps: [match_queue, "battle_{}_join", attack, skill, attack, skill, "battle_{}_end"]
    variants: [bridge, gate, plains, flag, convoy, siege]
    weight: 1
    tilt: {level: 1, vip: 1.5}
  tower:
    steps: [tower_enter, attack, block, attack, block, "tower_{}_cleared"]
    variants: [wood, stone, iron, bronze, silver, gold, jade, cloud]
    follows: level
    weight: 2
  daily_task:
    steps: ["task_{}_accept", travel, talk, travel, talk, "task_{}_award"]
    variants: [bounty, escort, patrol, delivery, training, riddle, rescue, tribute, scouting, hunt]
    weight: 6
  explore:
    steps: [map_open, travel, "visit_{}", loot]
    variants: [town, inn, docks, hills, lake, shrine, farm, ruins, falls, arena, camp, cliffs]
    weight: 3
  gather:
    steps: [travel, "gather_{}", "gather_{}"]
    variants: [herbs, ore, timber, fish, silk, tea, hides, pearls]
    weight: 2
  craft:
    steps: [workshop_open, "craft_{}"]
    variants: [potion, meal, talisman, dye, arrows, wine, charm, incense]
    weight: 1.5
  team_up:
    steps: [team_search, team_join, team_ready, attack, skill, attack, skill, team_leave]
    weight: 3
  chat:
    steps: [chat_open, "chat_{}", "chat_{}"]
    variants: [world, guild, team, private, nearby, voice, emote]
    weight: 4
    tilt: {vip: 1.5}
  guild:
    steps: [guild_hall, "guild_{}"]
    variants: [check_in, donate, quest, banquet, drill, vote, shop, war, raid, notice]
    weight: 2.5
    tilt: {level: 0.8, vip: 1.5}
  friends:
    steps: [friend_list, "friend_{}"]
    variants: [gift, inspect, request, spar, visit, mentor]
    weight: 1.5
  shop:
    steps: [shop_open, "shop_view_{}", shop_close]
    variants: [offers, weapons, outfits, mounts, materials, passes, bundles, pets]
    weight: 1
    tilt: {vip: 2}
  auction:
    steps: [auction_open, "auction_{}"]
    variants: [search, bid, sell, collect, watch, cancel]
  wardrobe:
    steps: [wardrobe_open, "wear_{}"]
    variants: [robe, hat, mask, cloak, title, mount, wings, aura]
  pet:
    steps: [pet_open, "pet_{}"]
    variants: [feed, train, summon, groom, rename, release]
  rankings:
    steps: ["ranking_{}"]
    variants: [power, duel, guild, tower, wealth, charm]
  mail:
    steps: [mail_open, mail_claim]
    weight: 1.5
  settings:
    steps: ["settings_{}"]
    variants: [controls, graphics, sound, account, alerts]
    weight: 0.3
  sign_in:
    steps: ["sign_in_vip_{}"]
    variants: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]
    follows: vip
    weight: 2
  # Players who have decided to leave spend their hoard on these.
  refine:
    steps: [bag_open, "refine_{}", "refine_{}", "refine_{}", "refine_{}"]
    variants: [armour, helmet, boots, bracers, belt, ring, amulet]
    tilt: {leaving: 2.4}
  forge:
    steps: [smithy_open, "forge_{}", "forge_{}", "forge_{}", "forge_{}"]
    variants: [blade, hilt, edge, gem, rune]
    tilt: {leaving: 2.4, vip: 1}
  upgrade_skill:
    steps: [skills_open, "upgrade_{}", "upgrade_{}", "upgrade_{}", "upgrade_{}"]
    variants: [strike, guard, footwork, breath, ultimate]
    tilt: {leaving: 2.4}
  lottery:
    steps: ["lottery_{}", lottery_prize, "lottery_{}", lottery_prize]
    variants: [common, rare, festival]
    tilt: {leaving: 2, vip: 2}
  convert_experience:
    steps: [convert_reserved_experience, convert_reserved_experience]
    weight: 0.5
    tilt: {leaving: 2.6}
  redeem:
    steps: [redeem_gift, settlement_reward]
    tilt: {leaving: 2.2}
  recharge: {steps: [checkout_open, recharge], trigger: purchase}
  level_up: {steps: [level_up], trigger: level_up}

styles:
  adventurer: {share: 40, routines: {story: 1.6, dungeon: 1.6, explore: 2}, moves: {duellist: 0.05}}
  duellist: {share: 25, routines: {duel: 3, battlefield: 3, rankings: 2}, moves: {socialite: 0.03}}
  socialite: {share: 20, routines: {chat: 3, guild: 2.5, team_up: 2.5, friends: 3}}
  artisan: {share: 15, routines: {gather: 4, craft: 4, auction: 3, wardrobe: 2, pet: 2}}

portrait:
  # Attributes
  level: level
  vip_level: vip
  days_since_install: tenure
  days_played: days_played
  total_online_minutes: total_minutes
  combat_power: {of: level, scale: 420, personal: 0.2}
  gear_score: {of: level, scale: 35, personal: 0.25}
  skill_points: {of: level, scale: 3, personal: 0.1}
  achievement_points: {of: days_played, scale: 14, personal: 0.4}
  outfits_owned: {of: total_purchases, scale: 0.4, personal: 0.4}
  # Returns on time
  tokens_earned: {of: rewards, scale: 12, noise: 0.1}
  experience_earned: {of: rewards, scale: 150, noise: 0.15}
  items_looted: {of: rewards, scale: 0.5, noise: 0.3}
  tokens_per_minute: {of: reward_rate, scale: 12, noise: 0.08}
  rare_drops_per_hour: {of: reward_rate, scale: 2, noise: 0.3}
  win_rate: win_rate
  duel_rating: {of: win_rate, scale: 3000, noise: 0.04}
  dungeon_score: {of: win_rate, scale: 100, noise: 0.15}
  # Consumption
  total_recharge: total_spend
  total_orders: total_purchases
  token_balance: {of: hoard, scale: 40, personal: 0.6, noise: 0.2}
  reserved_experience: {of: hoard, scale: 300, personal: 0.6, noise: 0.3}
  materials_held: {of: hoard, scale: 0.6, personal: 0.5, noise: 0.3}
  shop_visits: shop
  shop_seconds: {of: shop, scale: 45, noise: 0.5}
  auction_visits: auction
  auction_turnover: {of: auction, scale: 800, personal: 0.7, noise: 0.7}
  lottery_draws: {of: lottery, scale: 2}
  refinements: {of: refine, scale: 4}
  tokens_on_refining: {of: refine, scale: 120, noise: 0.4}
  forgings: {of: forge, scale: 4}
  tokens_on_forging: {of: forge, scale: 200, noise: 0.4}
  skill_upgrades: {of: upgrade_skill, scale: 4}
  experience_converted: {of: convert_experience, scale: 2500, noise: 0.4}
  gifts_redeemed: redeem
  # Social life
  messages_sent: {of: chat, scale: 2}
  characters_typed: {of: chat, scale: 24, personal: 0.5, noise: 0.4}
  teams_joined: team_up
  team_minutes: {of: team_up, scale: 3, noise: 0.3}
  guild_activities: guild
  guild_contribution: {of: guild, scale: 50, personal: 0.4, noise: 0.3}
  friend_actions: friends
  mails_claimed: mail
  rankings_viewed: rankings
  # Habits
  longest_session_minutes: longest_session
  idle_minutes: {of: minutes, scale: 0.1, personal: 0.5, noise: 0.5}
  first_login_hour: first_hour
  last_logout_hour: last_hour
  levels_gained: level_up
  sign_in_rewards: sign_in
  tutorials_done: tutorial
  story_quests: story
  dungeons_run: dungeon
  dungeon_damage: {of: dungeon, scale: 9000, personal: 0.4, noise: 0.3}
  duels_fought: duel
  duel_damage: {of: duel, scale: 4000, personal: 0.4, noise: 0.3}
  bosses_fought: boss
  boss_damage: {of: boss, scale: 30000, personal: 0.4, noise: 0.4}
  battles_joined: battlefield
  battle_honour: {of: battlefield, scale: 60, noise: 0.5}
  tower_floors: tower
  daily_tasks: daily_task
  places_visited: explore
  distance_travelled: {of: explore, scale: 900, noise: 0.5}
  resources_gathered: {of: gather, scale: 2}
  items_crafted: craft
  outfit_changes: wardrobe
  pet_actions: pet
  settings_changes: settings
