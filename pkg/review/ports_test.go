package review

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// The sets are compared with a plain table of ports.
func TestGapsAreThePortsThatNoSetHas(t *testing.T) {
	const ports = 60
	random := rand.New(rand.NewPCG(1, 2))
	anyRange := func(longest int) portRange {
		from := random.IntN(ports)
		return portRange{from, min(ports-1, from+random.IntN(longest))}
	}
	for range 2000 {
		var covered [ports]bool
		sets := make([]portSet, 3)
		for range random.IntN(14) {
			r, i := anyRange(8), random.IntN(len(sets))
			sets[i] = sets[i].with(r)
			for port := r.from; port <= r.to; port++ {
				covered[port] = true
			}
		}
		asked := anyRange(ports)
		var want []portRange
		for port := asked.from; port <= asked.to; port++ {
			switch last := len(want) - 1; {
			case covered[port]:
			case last >= 0 && want[last].to == port-1:
				want[last].to = port
			default:
				want = append(want, portRange{port, port})
			}
		}
		if got := slices.Collect(gaps(asked, sets)); !slices.Equal(got, want) {
			t.Fatalf("the gaps of %v in %v are %v, want %v", asked, sets, got, want)
		}
	}
}
