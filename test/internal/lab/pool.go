package lab

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"

	clientv3 "go.etcd.io/etcd/client/v3"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Pool starts labs on the API servers of labs that have stopped, since starting one takes seconds of CPU.
// Such a lab has all that etcd held after the first start, and nothing else. Its other programs are new.
type Pool struct {
	mu   sync.Mutex
	idle []*controlPlane
}

// controlPlane is a lab that has only etcd and the API server.
type controlPlane struct {
	*Lab
	etcd           *clientv3.Client
	bare, withCRDs contents
}

// contents are etcd's values, by key.
type contents map[string]string

// Start is the package's Start. A lab with feature gates gets an API server of its own.
func (p *Pool) Start(ctx context.Context, options Options) (*Lab, error) {
	if options.FeatureGates != "" {
		return Start(ctx, options)
	}
	plane, err := p.take(ctx)
	if err != nil {
		return nil, err
	}
	l, err := build(ctx, options, func(l *Lab) error {
		l.Kubeconfig, l.Config, l.Client, l.Dynamic = plane.Kubeconfig, plane.Config, plane.Client, plane.Dynamic
		l.Etcd, l.APIServer = plane.Etcd, plane.APIServer
		return errors.Join(plane.linkCertificates(l.Dir), plane.reset(ctx, options.NoCRD))
	})
	if err != nil {
		plane.close()
		return nil, err
	}
	l.stopped = sync.OnceFunc(func() { p.put(plane) })
	return l, nil
}

// Stop ends the API servers that no lab uses.
func (p *Pool) Stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, plane := range p.idle {
		plane.close()
	}
	p.idle = nil
}

func (p *Pool) take(ctx context.Context) (*controlPlane, error) {
	p.mu.Lock()
	if last := len(p.idle) - 1; last >= 0 {
		defer p.mu.Unlock()
		plane := p.idle[last]
		p.idle = p.idle[:last]
		return plane, nil
	}
	p.mu.Unlock()
	return startControlPlane(ctx)
}

func (p *Pool) put(plane *controlPlane) {
	select {
	// A test that failed may have left it stopped.
	case <-plane.APIServer.Done():
		plane.close()
	default:
		p.mu.Lock()
		defer p.mu.Unlock()
		p.idle = append(p.idle, plane)
	}
}

func startControlPlane(ctx context.Context) (_ *controlPlane, err error) {
	c := &controlPlane{}
	if c.Lab, err = newLab(ctx, ""); err != nil {
		return nil, err
	}
	if err := c.start(ctx); err != nil {
		c.close()
		return nil, err
	}
	return c, nil
}

func (c *controlPlane) start(ctx context.Context) (err error) {
	if err = c.startAPIServer(ctx); err != nil {
		return err
	}
	if c.etcd, err = clientv3.NewFromURL(c.etcdURL); err != nil {
		return err
	}
	if c.bare, err = c.read(ctx); err != nil {
		return err
	}
	if err = c.InstallCRD(ctx); err != nil {
		return err
	}
	c.withCRDs, err = c.read(ctx)
	return err
}

func (c *controlPlane) close() {
	if c.etcd != nil {
		_ = c.etcd.Close()
	}
	c.Stop()
}

func (c *controlPlane) linkCertificates(into string) error {
	certificates, err := filepath.Glob(filepath.Join(c.Dir, "*.crt"))
	keys, keysErr := filepath.Glob(filepath.Join(c.Dir, "*.key"))
	for _, path := range append(certificates, keys...) {
		err = errors.Join(err, os.Link(path, filepath.Join(into, filepath.Base(path))))
	}
	return errors.Join(err, keysErr)
}

func (c *controlPlane) read(ctx context.Context) (contents, error) {
	reply, err := c.etcd.Get(ctx, "/registry/", clientv3.WithPrefix())
	if err != nil {
		return nil, err
	}
	all := contents{}
	for _, pair := range reply.Kvs {
		all[string(pair.Key)] = string(pair.Value)
	}
	return all, nil
}

// reset writes to etcd itself, where no finalizer, webhook or policy of the last lab can refuse.
func (c *controlPlane) reset(ctx context.Context, noCRD bool) error {
	wanted := c.withCRDs
	if noCRD {
		wanted = c.bare
	}
	present, err := c.read(ctx)
	for key := range present {
		if _, stays := wanted[key]; !stays && err == nil {
			_, err = c.etcd.Delete(ctx, key)
		}
	}
	for key, value := range wanted {
		if present[key] != value && err == nil {
			_, err = c.etcd.Put(ctx, key, value)
		}
	}
	if err != nil {
		return fmt.Errorf("resetting etcd: %w", err)
	}
	return c.APIServer.await(ctx, func(ctx context.Context) error { return c.checkCaughtUp(ctx, noCRD) })
}

// checkCaughtUp fails while the API server still serves what the last lab added, or lacks what it removed.
func (c *controlPlane) checkCaughtUp(ctx context.Context, noCRD bool) error {
	groups := Get(ctx, c.Config, "/apis")
	if err := groups.Err(); err != nil {
		return err
	}
	if strings.Contains(groups.Body, "metrics.k8s.io") || strings.Contains(groups.Body, Autoscalers.Group) == noCRD {
		return fmt.Errorf("its groups are still %s", groups.Body)
	}
	for _, resource := range ownResources {
		_, err := c.Dynamic.Resource(Autoscalers.GroupVersion().WithResource(resource)).List(ctx, metav1.ListOptions{})
		if isRight := (noCRD && apierrors.IsNotFound(err)) || (!noCRD && err == nil); !isRight {
			return errors.Join(fmt.Errorf("%s are not as after a start", resource), err)
		}
	}
	return nil
}
