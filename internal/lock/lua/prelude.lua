-- Every script starts with this.
local lock    = KEYS[1] -- exclusive: a string, the owner; shared: a sorted set, owner -> end of lease
local queue   = KEYS[2] -- sorted set, waiter -> ticket
local alive   = KEYS[3] -- sorted set, waiter -> when it counts as dead
local fence   = KEYS[4] -- the highest fencing number so far
local lastAct = KEYS[5] -- this owner's latest attempt, or how it ended; exposes late and repeated calls
local owner   = ARGV[1]

local MINUTE, DAY = 60000, 86400000
local time = redis.call('TIME')
local micros = time[1] * 1000000 + time[2]
local now = math.floor(micros / 1000)

-- Lua's own conversion would round a large number.
local function digits(n) return string.format('%.0f', n) end
local function isReader(who) return string.sub(who, 1, 2) == 'r:' end
local function kind() return redis.call('TYPE', lock).ok end
local function lastFence() return tonumber(redis.call('GET', fence) or 0) end

-- The milliseconds left of the owner's lease; 0 if it does not hold the lock.
local function leaseLeft()
  if kind() == 'zset' then
    return tonumber(redis.call('ZSCORE', lock, owner) or now) - now
  elseif kind() == 'string' and redis.call('GET', lock) == owner then
    return redis.call('PTTL', lock)
  end
  return 0
end

local function hold(lease)
  if isReader(owner) then
    redis.call('ZADD', lock, digits(now + lease), owner)
    redis.call('PEXPIRE', lock, digits(math.max(lease, redis.call('PTTL', lock))))
  else
    redis.call('SET', lock, owner, 'PX', digits(lease))
  end
end

local function letGo()
  if leaseLeft() == 0 then return false end
  if isReader(owner) then redis.call('ZREM', lock, owner) else redis.call('DEL', lock) end
  return true
end

local function leaveQueue(who)
  redis.call('ZREM', queue, who)
  redis.call('ZREM', alive, who)
end

if kind() == 'zset' then redis.call('ZREMRANGEBYSCORE', lock, '-inf', digits(now)) end
