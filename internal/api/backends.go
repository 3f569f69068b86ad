package api

import "regexp"

// Backend describes a backend, without its variables and host paths.
type Backend struct {
	ID          string       `json:"id"`
	Type        string       `json:"type"`
	Default     bool         `json:"default"`
	ReadOnly    bool         `json:"read_only"`
	Network     bool         `json:"network"`
	AllowNet    []string     `json:"allow_net,omitempty"` // the only domains that it reaches, if it has such a list
	Timeout     Duration     `json:"timeout"`
	MemoryBytes Size         `json:"memory_bytes"`
	OutputBytes Size         `json:"output_bytes"`
	Confinement *Confinement `json:"confinement,omitempty"`
	// Refusal says why it cannot run here.
	Refusal string `json:"refusal,omitempty"`
}

// Confinement is what keeps code within its backend's authority.
type Confinement struct {
	Name string `json:"name"`
	// Gaps says what it cannot stop.
	Gaps []string `json:"gaps,omitempty"`
}

var backendID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9_-]*$`)

// CheckBackendID says what is wrong with a backend's id.
func CheckBackendID(id string) error {
	if len(id) > 64 || !backendID.MatchString(id) {
		return Errorf(CodeInvalid, "%.70q cannot be a backend's id, which has up to 64 letters, digits, - and _", id)
	}
	return nil
}

// OfferProtocol is the WebSocket subprotocol over which a sandbox offers itself as a backend.
const OfferProtocol = "durafs-offer-1"
