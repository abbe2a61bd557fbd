# An open-world shooter, sized like the sample of The Division in Canossa and others.
# That paper withholds its 23 activities: these are invented, as are the payments.
players: 10000
counted: everyone
days: 61
until: 2016-05-01
rollouts: 32
day_length: 14
sessions: 1.2
pace: 240
opening: safe_area
characters: 4
lifecycle: {arrivals: 0.003, engagement: -1.9, spread: 1, departure: -7.5, novice: 2.5, lapse: 0.7}
economy: {prices: [4.99, 9.99, 14.99, 29.99, 39.99], appetite: -6}

modifiers:
  party:
    values: {solo: 3, group: 1}
    events: [main_mission, side_mission, daily_mission, hostile_encounter, high_value_target,
             landmark_clear, rogue, extraction, supply_drop, underground]
  difficulty:
    values: {normal: 10, hard: 4, challenging: 1.5, heroic: 0.5}
    events: [main_mission, daily_mission, high_value_target, incursion]

routines:
  # The two core loops, which everyone plays.
  gear_up: {steps: [safe_area, inventory, loadout], weight: 5}
  dark_zone: {steps: [landmark_clear, rogue, extraction], weight: 1.5}
  # Player against player
  banditry: {steps: [rogue, extraction, rogue], weight: 0.2}
  manhunt: {steps: [manhunt, supply_drop], weight: 0.5}
  # Player against environment
  campaign: {steps: [main_mission], weight: 2}
  planned_mission: {steps: [main_mission, safe_area], weight: 0.6}
  errand: {steps: [side_mission], weight: 2}
  wander: {steps: [side_mission, hostile_encounter], weight: 0.5}
  regroup: {steps: [side_mission, safe_area], weight: 0.4}
  farm: {steps: [hostile_encounter, side_mission, hostile_encounter, main_mission], weight: 0.1}
  skirmish: {steps: [hostile_encounter], weight: 2}
  explore: {steps: [collectible, civilian_aid], weight: 1.5, tilt: {novice: 1}}
  daily: {steps: [daily_mission], weight: 1}
  hunt: {steps: [loadout, high_value_target], weight: 0.4, tilt: {level: 1}}
  # Paid content
  incursion: {steps: [incursion], weight: 0.2, tilt: {vip: 3}}
  underground: {steps: [underground], weight: 0.2, tilt: {vip: 3}}
  browse: {steps: [inventory, premium_vendor], weight: 0.2, tilt: {vip: 3}}
  buy: {steps: [premium_vendor, premium_purchase], trigger: purchase}
  # Strategic planning. Players who have decided to leave spend their hoard here.
  base: {steps: [base_upgrade], weight: 0.7}
  trade: {steps: [vendor, crafting, recalibration], weight: 0.7, tilt: {leaving: 2.5}}

# Shares are those of the paper's six clusters. Players enter uncommitted, and specialise.
styles:
  uncommitted:
    share: 60
    length: 0.6
    moves: {street_bandit: 0.1, side_wanderer: 0.06, main_planner: 0.03, social_wanderer: 0.025,
            social_farmer: 0.005}
  street_bandit:
    share: 20
    length: 1.4
    routines: {banditry: 60, dark_zone: 2, manhunt: 2}
    modifiers: {party: {solo: 6}}
    moves: {uncommitted: 0.04, main_planner: 0.01}
  side_wanderer:
    share: 9
    length: 1.5
    routines: {wander: 30, regroup: 6, explore: 1.5}
    modifiers: {party: {solo: 6}}
    moves: {uncommitted: 0.04, social_wanderer: 0.08}
  main_planner:
    share: 5
    length: 1.5
    routines: {planned_mission: 25, hunt: 8, gear_up: 1.3, skirmish: 0.2}
    modifiers: {party: {solo: 6}, difficulty: {normal: 0.4, hard: 3}}
    moves: {uncommitted: 0.04, street_bandit: 0.04}
  social_wanderer:
    share: 4
    length: 1.5
    routines: {wander: 30, regroup: 10}
    modifiers: {party: {group: 40}}
    moves: {uncommitted: 0.04, social_farmer: 0.06}
  social_farmer:
    share: 1
    length: 3
    routines: {farm: 200, daily: 3}
    modifiers: {party: {group: 100}, difficulty: {hard: 2, challenging: 3}}
    moves: {social_wanderer: 0.05}
overlap: 0.08
