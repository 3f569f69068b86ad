package api

// MaxSyncMessage is the most bytes that a mirror and its authority send in one message.
const MaxSyncMessage = 16 << 20

// Grant says what a mirror or an agent may do with a tree.
type Grant struct {
	ReadOnly bool `json:"read_only"`
	// These say that its token has scopes but not history, or reaches only one branch or one folder.
	NoHistory bool `json:"no_history,omitempty"`
	OneBranch bool `json:"one_branch,omitempty"`
	OneFolder bool `json:"one_folder,omitempty"`
}

// MessageTooLarge refuses a sync message, on either side.
func MessageTooLarge() error {
	return Errorf(CodeRefused, "a sync message has at most %d MiB", MaxSyncMessage>>20)
}
