package review

import (
	"net/netip"
	"slices"
	"strings"
)

var (
	globalIPv6  = netip.MustParsePrefix("2000::/3")
	unicastIPv4 = netip.MustParseAddr("224.0.0.0") // its end
)

// mostOfIPv4 is a sixteenth of all addresses: more than anyone owns.
const mostOfIPv4 = 1 << 28

// internet returns, for IPv4 and IPv6, how peers admit the public, if they do.
func internet(peers []string) (open [2]string) {
	var wide []string
	var size uint64
	for _, peer := range peers {
		switch strings.ToLower(peer) {
		case "*", "internet", "any", "/0":
			return [2]string{anywhere4, anywhere6}
		}
		p, err := netip.ParsePrefix(strings.TrimSpace(peer))
		switch {
		case err != nil:
		case p.Addr().Is6():
			if p.Bits() <= 8 && p.Overlaps(globalIPv6) {
				open[1] = anywhere6
			}
		case p.Masked().Addr().Less(unicastIPv4) && p.Bits() < 16:
			size += 1 << (32 - p.Bits())
			wide = append(wide, p.Masked().String())
		}
	}
	if slices.Contains(wide, anywhere4) {
		open[0] = anywhere4
	} else if size >= mostOfIPv4 {
		slices.Sort(wide)
		open[0] = strings.Join(wide, " ")
	}
	return open
}
