package servingcert

import (
	"crypto/tls"
	"encoding/pem"
	"slices"
	"time"

	"k8s.io/client-go/util/cert"
)

// backdating is how long before its making client-go lets a certificate begin, for clocks that differ.
const backdating = time.Hour

// pair is a serving certificate with a CA of its own. The CA's key is never kept, so it can sign nothing else.
type pair struct {
	chain, key []byte
	authority  []byte
	expires    time.Time
}

func newPair(host string, lifetime time.Duration) (*pair, error) {
	chain, key, err := cert.GenerateSelfSignedCertKeyWithOptions(cert.SelfSignedCertKeyOptions{Host: host, MaxAge: backdating + lifetime})
	if err != nil {
		return nil, err
	}
	return parsePair(chain, key, host), nil
}

// parsePair returns nil for what cannot serve as host.
func parsePair(chain, key []byte, host string) *pair {
	parsed, err := tls.X509KeyPair(chain, key)
	if err != nil || parsed.Leaf.VerifyHostname(host) != nil {
		return nil
	}
	root := parsed.Certificate[len(parsed.Certificate)-1]
	authority := pem.EncodeToMemory(&pem.Block{Type: cert.CertificateBlockType, Bytes: root})
	return &pair{chain: chain, key: key, authority: authority, expires: parsed.Leaf.NotAfter}
}

// pairs is what the Secret holds. Pods serve current, and the API server trusts all three.
type pairs struct{ previous, current, next *pair }

func (p *pairs) byName() map[string]**pair {
	return map[string]**pair{"previous": &p.previous, "current": &p.current, "next": &p.next}
}

func readPairs(data map[string][]byte, host string) (p pairs) {
	for name, slot := range p.byName() {
		*slot = parsePair(data[name+".crt"], data[name+".key"], host)
	}
	return p
}

func (p pairs) data() map[string][]byte {
	data := map[string][]byte{}
	for name, slot := range p.byName() {
		if held := *slot; held != nil {
			data[name+".crt"], data[name+".key"] = held.chain, held.key
		}
	}
	return data
}

// bundle has the oldest CA first, so that it stays the same bytes when next becomes current.
func (p pairs) bundle() (bundle []byte) {
	for _, held := range []*pair{p.previous, p.current, p.next} {
		if held != nil {
			bundle = slices.Concat(bundle, held.authority)
		}
	}
	return bundle
}
