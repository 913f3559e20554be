package history

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"sort"
	"time"

	"github.com/klauspost/compress/s2"

	"stormtop/internal/spool"
	"stormtop/recipes"
)

// A block ends at this encoded size, which bounds the work of one seek.
const blockBytes = 64 << 10

// An archive holds snapshots, numbered from 0, in compressed blocks.
type archive struct {
	whole        bool // it forgets nothing, so it must not be in memory
	private      bool // it has had callers' addresses, which must reach no disk
	spool        spool.Spool
	blocks       []block // the last is open while encoder is set
	weight, held int     // of the sealed blocks, in bytes: in all, and in memory
	count        int
	open         bytes.Buffer
	encoder      *gob.Encoder

	decoded     []*recipes.Snapshot // the block that was last read
	decodedFrom int
}

type block struct {
	first int // the number of its first snapshot
	time  time.Time
	spool.Block
}

func (a *archive) add(s *recipes.Snapshot) error {
	if a.encoder == nil {
		a.encoder = gob.NewEncoder(&a.open)
		a.blocks = append(a.blocks, block{first: a.count, time: s.Time})
	}
	if err := a.encoder.Encode(s); err != nil {
		return err
	}
	a.count++
	a.private = a.private || len(s.Peers) > 0
	if a.open.Len() < blockBytes {
		return nil
	}
	return a.seal(a.whole || len(s.Sources) > fleetSources && !a.private)
}

func (a *archive) seal(toDisk bool) (err error) {
	data, sealed := s2.Encode(nil, a.open.Bytes()), &a.blocks[len(a.blocks)-1]
	if !toDisk {
		sealed.Block = spool.Hold(data)
	} else if sealed.Block, err = a.spool.Put(data); err != nil && a.whole {
		return fmt.Errorf("replay needs temporary space (set TMPDIR, or narrow it with --from and --to): %w", err)
	}
	a.weight, a.held, a.encoder = a.weight+sealed.Size, a.held+sealed.Held(), nil
	a.open.Reset()
	return nil
}

// trim forgets the oldest blocks until the rest weigh at most limit, and take little memory.
func (a *archive) trim(limit int) {
	for (a.weight > limit || a.held > maxLiveBytes) && len(a.blocks) > 1 {
		a.weight, a.held = a.weight-a.blocks[0].Size, a.held-a.blocks[0].Held()
		a.blocks[0] = block{}
		a.blocks = a.blocks[1:]
	}
}

// at returns snapshot n, which must be held.
func (a *archive) at(n int) (*recipes.Snapshot, error) {
	if n < a.decodedFrom || n >= a.decodedFrom+len(a.decoded) {
		if err := a.decode(sort.Search(len(a.blocks), func(i int) bool { return a.blocks[i].first > n }) - 1); err != nil {
			return nil, err
		}
	}
	return a.decoded[n-a.decodedFrom], nil
}

// find returns the number of the last snapshot at or before t, or else of the oldest.
func (a *archive) find(t time.Time) (int, error) {
	i := max(0, sort.Search(len(a.blocks), func(i int) bool { return a.blocks[i].time.After(t) })-1)
	if err := a.decode(i); err != nil {
		return 0, err
	}
	later := sort.Search(len(a.decoded), func(j int) bool { return a.decoded[j].Time.After(t) })
	return a.decodedFrom + max(0, later-1), nil
}

func (a *archive) decode(i int) error {
	data, err := a.read(i)
	if err != nil {
		return err
	}
	end := a.count
	if i+1 < len(a.blocks) {
		end = a.blocks[i+1].first
	}
	decoder := gob.NewDecoder(bytes.NewReader(data))
	snapshots := make([]*recipes.Snapshot, end-a.blocks[i].first)
	for j := range snapshots {
		if err := decoder.Decode(&snapshots[j]); err != nil {
			return err
		}
	}
	a.decoded, a.decodedFrom = snapshots, a.blocks[i].first
	return nil
}

func (a *archive) read(i int) ([]byte, error) {
	if a.encoder != nil && i == len(a.blocks)-1 {
		return a.open.Bytes(), nil
	}
	data, err := a.blocks[i].Bytes()
	if err != nil {
		return nil, err
	}
	return s2.Decode(nil, data)
}
