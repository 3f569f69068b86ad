package git

import "strings"

// A refUpdate is a move of a ref, here by fetch or in a peer by push.
type refUpdate struct {
	source, name string // what it is taken from, and the ref that moves
	old, new     hash
	force        bool
	rewinds      bool
	refusal      string
}

func kindOf(name string) string {
	return choose(strings.HasPrefix(name, tags), "tag", choose(strings.HasPrefix(name, heads), "branch", "ref"))
}

// judge says whether an update would lose commits, and refuses it then unless it is forced.
func (r *repo) judge(u *refUpdate) error {
	refusal := ""
	switch {
	case u.old.IsZero() || u.new.IsZero():
	case strings.HasPrefix(u.name, tags):
		refusal = "already exists"
	case !r.objects.has(u.old):
		refusal = "fetch first"
	default:
		forward, err := r.leadsTo(u.new, u.old)
		if err != nil {
			return err
		}
		refusal = choose(forward, "", "non-fast-forward")
	}
	u.rewinds, u.refusal = refusal != "", choose(u.force, "", refusal)
	return nil
}

// summarize gives the parts of an update's line. who is "remote " if the peer has refused it.
func (r *repo) summarize(u *refUpdate, who string) (flag, summary, note string) {
	switch {
	case u.refusal != "":
		return "!", "[" + who + "rejected]", u.refusal
	case u.new.IsZero():
		return "-", "[deleted]", ""
	case u.old.IsZero():
		return "*", "[new " + kindOf(choose(kindOf(u.source) == "ref", u.name, u.source)) + "]", ""
	case u.rewinds:
		return "+", r.short(u.old) + "..." + r.short(u.new), "forced update"
	}
	return " ", r.short(u.old) + ".." + r.short(u.new), ""
}
