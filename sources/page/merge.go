package page

// A Merge maps a page's samples to the series that are kept.
type Merge struct {
	into []int32 // for each sample; -1 for a duplicate
	size int
}

// Apply returns a value for each series that is kept.
func (m Merge) Apply(samples []float64) []float64 {
	if m.size == len(samples) {
		return samples
	}
	values := make([]float64, m.size)
	for i, at := range m.into {
		if at >= 0 {
			values[at] += samples[i]
		}
	}
	return values
}

// A Merger drops repeated series, and sums those that differed only in personal labels.
type Merger struct {
	Merge  Merge
	Series []Series
	seen   map[uint64]bool
	kept   map[uint64]int32
}

// NewMerger has room for that many samples.
func NewMerger(samples int) *Merger {
	return &Merger{seen: make(map[uint64]bool, samples), kept: make(map[uint64]int32, samples)}
}

// Add takes the hash of a sample's whole series, and what is kept of it.
func (m *Merger) Add(whole uint64, s Series) {
	if m.seen[whole] {
		m.Merge.into = append(m.Merge.into, -1)
		return
	}
	m.seen[whole] = true
	id := s.Hash()
	at, ok := m.kept[id]
	if !ok {
		at = int32(len(m.Series))
		m.kept[id], m.Series = at, append(m.Series, s)
	}
	m.Merge.into, m.Merge.size = append(m.Merge.into, at), len(m.Series)
}
