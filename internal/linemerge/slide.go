package linemerge

// A run is the changed lines between two unchanged ones, which may be none. Two texts that
// are matched have as many runs as each other.
type run struct {
	*marked
	start, end int
}

func (m *marked) firstRun() *run {
	r := &run{marked: m}
	r.grow()
	return r
}

func (r *run) empty() bool { return r.start == r.end }

// grow takes in the changed lines on both sides.
func (r *run) grow() {
	for r.start > 0 && r.changed[r.start-1] {
		r.start--
	}
	for r.end < len(r.lines) && r.changed[r.end] {
		r.end++
	}
}

func (r *run) next() bool {
	if r.end == len(r.lines) {
		return false
	}
	r.start, r.end = r.end+1, r.end+1
	r.grow()
	return true
}

func (r *run) previous() {
	r.start, r.end = r.start-1, r.start-1
	r.grow()
}

// up moves a run by one line if that says the same, and down likewise.
func (r *run) up() bool {
	if r.start == 0 || r.lines[r.start-1] != r.lines[r.end-1] {
		return false
	}
	r.start, r.end = r.start-1, r.end-1
	r.changed[r.start], r.changed[r.end] = true, false
	r.grow()
	return true
}

func (r *run) down() bool {
	if r.end == len(r.lines) || r.lines[r.start] != r.lines[r.end] {
		return false
	}
	r.changed[r.start], r.changed[r.end] = false, true
	r.start, r.end = r.start+1, r.end+1
	r.grow()
	return true
}

// slide gives each run that could stand in several places the one that git gives it: the last that
// is opposite a change in the other text, or else the last of all. So two sides that make the
// same change among repeated lines get the same hunk.
func (m *marked) slide(other *marked) {
	for r, opposite := m.firstRun(), other.firstRun(); ; opposite.next() {
		if !r.empty() {
			r.settle(opposite)
		}
		if !r.next() {
			return
		}
	}
}

func (r *run) settle(opposite *run) {
	faced := false
	for size := 0; size != r.end-r.start; { // it grows when it meets another run
		size = r.end - r.start
		for r.up() {
			opposite.previous()
		}
		for faced = !opposite.empty(); r.down(); faced = faced || !opposite.empty() {
			opposite.next()
		}
	}
	for faced && opposite.empty() && r.up() {
		opposite.previous()
	}
}
