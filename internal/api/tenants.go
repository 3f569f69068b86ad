package api

// The kinds of error of limits and idempotency keys.
const (
	// CodeRateLimited refuses a request that is past its tenant's limits.
	CodeRateLimited Code = "rate_limited"
	// CodeKeyReused refuses a request whose idempotency key was used for another.
	CodeKeyReused Code = "key_reused"
)

const (
	// IdempotencyHeader makes a request safe to repeat.
	IdempotencyHeader = "Idempotency-Key"
	// ReplayedHeader marks an answer that comes from an earlier request with the same key.
	ReplayedHeader = "Idempotent-Replayed"
)
