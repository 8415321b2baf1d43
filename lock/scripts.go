package lock

import (
	"strings"

	"github.com/redis/go-redis/v9"
)

// preludeLua starts every script. It names the keys, and reads Redis's clock.
const preludeLua = `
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

local function leaveQueue(who)
  redis.call('ZREM', queue, who)
  redis.call('ZREM', alive, who)
end

-- Shared holders are members of one key, so Redis cannot expire them one by one.
if kind() == 'zset' then redis.call('ZREMRANGEBYSCORE', lock, '-inf', digits(now)) end
`

// A brace in a name would cut the hash tag short, or empty it and scatter the keys over a cluster.
var braces = strings.NewReplacer("%", "%25", "{", "%7B", "}", "%7D")

// keys are those that the prelude names, in its order.
func keys(name, owner string) []string {
	lock := "lock:{" + braces.Replace(name) + "}"
	return []string{lock, lock + ":queue", lock + ":alive", lock + ":fence", lock + ":owner:" + owner}
}

// reply is one server's answer. Each script returns the leading fields that it knows.
type reply struct {
	held   int64 // 0 for no; from acquire and confirm, the milliseconds of lease left
	fence  int64
	ticket int64
	ahead  int64
	err    error
}

func parseReply(cmd *redis.Cmd) reply {
	values, err := cmd.Int64Slice()
	var fields [4]int64
	copy(fields[:], values)
	return reply{held: fields[0], fence: fields[1], ticket: fields[2], ahead: fields[3], err: err}
}
