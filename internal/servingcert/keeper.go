// Package servingcert keeps Bellows's serving certificate in a Secret, and the CA bundles by which the API server verifies it.
//
// Every pod does the same work, with no Lease: each write names the version that it replaces. client-go
// makes the certificates, and the serving library swaps them. This package orders the steps (rotation.go),
// so that the API server trusts a certificate before any pod serves it, and until the last has stopped.
package servingcert

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/client-go/dynamic"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
)

const (
	shortestLifetime = time.Minute
	syncTimeout      = 20 * time.Second
	// startTimeout lets a pod wait for rights that are installed along with it.
	startTimeout = 20 * time.Second
)

// Options are a keeper's settings.
type Options struct {
	// Service is the one that the API server calls. The Secret is called NAME-serving-cert, and the webhook configuration NAME.
	Service    types.NamespacedName
	Lifetime   time.Duration
	HasWebhook bool
}

// Keeper is a dynamiccertificates.CertKeyContentProvider.
type Keeper struct {
	options Options
	secrets typedcorev1.SecretInterface
	dynamic dynamic.Interface

	serving   atomic.Pointer[pair]
	isHealthy atomic.Bool
	mu        sync.Mutex
	listeners []dynamiccertificates.Listener

	// The rest belongs to sync. trustedSince is when every bundle was first seen to match the Secret at secretVersion.
	trustedSince  time.Time
	secretVersion string
}

// Start returns once there is a certificate to serve, and keeps it until ctx ends.
func Start(ctx context.Context, kube *rest.Config, options Options) (*Keeper, error) {
	if options.Lifetime < shortestLifetime {
		return nil, fmt.Errorf("a certificate's lifetime must be at least %v", shortestLifetime)
	}
	core, err := typedcorev1.NewForConfig(kube)
	if err != nil {
		return nil, err
	}
	k := &Keeper{options: options, secrets: core.Secrets(options.Service.Namespace)}
	if k.dynamic, err = dynamic.NewForConfig(kube); err != nil {
		return nil, err
	}
	return k, k.start(ctx)
}

func (k *Keeper) start(ctx context.Context) error {
	for giveUp := time.Now().Add(startTimeout); ; time.Sleep(time.Second) {
		err := k.sync(ctx)
		if k.serving.Load() != nil {
			break
		}
		if err != nil && time.Now().After(giveUp) {
			return fmt.Errorf("no serving certificate: %w", err)
		}
	}
	logging := rate.Sometimes{Interval: time.Minute}
	go wait.JitterUntilWithContext(ctx, func(ctx context.Context) {
		if err := k.sync(ctx); err != nil && ctx.Err() == nil {
			logging.Do(func() { klog.ErrorS(err, "Cannot keep the serving certificate up to date") })
		}
	}, k.syncPeriod(), 0.2, true)
	return nil
}

func (k *Keeper) sync(ctx context.Context) (failures error) {
	ctx, cancel := context.WithTimeout(ctx, syncTimeout)
	defer cancel()
	defer func() { k.isHealthy.Store(failures == nil) }()
	// These are read before the Secret. A pod whose Secret is out of date thus cannot put an older bundle back.
	registrations, unread := k.readRegistrations(ctx)
	held, err := k.syncSecret(ctx, func(bundle []byte) bool {
		return unread == nil && !slices.ContainsFunc(registrations, func(r registration) bool { return !r.has(bundle) })
	})
	failures = errors.Join(unread, unlessConflict(err))
	if held.current == nil {
		return failures
	}
	for _, r := range registrations {
		if !r.has(held.bundle()) {
			failures = errors.Join(failures, unlessConflict(k.putBundle(ctx, r, held.bundle())))
		}
	}
	k.serve(held.current)
	return failures
}

// unlessConflict drops the error which means that another pod has done the work.
func unlessConflict(err error) error {
	if apierrors.IsConflict(err) {
		return nil
	}
	return err
}

// syncSecret takes a step if one is due. It returns what the Secret is known to hold.
func (k *Keeper) syncSecret(ctx context.Context, isTrusted func(bundle []byte) bool) (pairs, error) {
	secret, err := k.secrets.Get(ctx, k.Name(), metav1.GetOptions{})
	if err != nil {
		k.secretVersion = ""
		return pairs{}, err
	}
	stored := readPairs(secret.Data, k.host())
	switch {
	case !isTrusted(stored.bundle()):
		k.secretVersion, k.trustedSince = "", time.Now()
	case secret.ResourceVersion != k.secretVersion:
		k.secretVersion, k.trustedSince = secret.ResourceVersion, time.Now()
	}
	next, err := k.advance(stored, time.Since(k.trustedSince))
	if err != nil || next == stored {
		return stored, err
	}
	secret.Data = next.data()
	if _, err := k.secrets.Update(ctx, secret, metav1.UpdateOptions{}); err != nil {
		return stored, err
	}
	return next, nil
}

func (k *Keeper) serve(current *pair) {
	if last := k.serving.Swap(current); last != nil && bytes.Equal(last.chain, current.chain) {
		return
	}
	klog.InfoS("Serving a self-managed certificate", "expires", current.expires)
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, listener := range k.listeners {
		listener.Enqueue()
	}
}

func (k *Keeper) host() string {
	return k.options.Service.Name + "." + k.options.Service.Namespace + ".svc"
}

// Name is the Secret's.
func (k *Keeper) Name() string { return k.options.Service.Name + "-serving-cert" }

// CurrentCertKeyContent returns the certificate to serve and its key, in PEM.
func (k *Keeper) CurrentCertKeyContent() (chain, key []byte) {
	current := k.serving.Load()
	return current.chain, current.key
}

// AddListener has a server told of each new certificate.
func (k *Keeper) AddListener(listener dynamiccertificates.Listener) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.listeners = append(k.listeners, listener)
}
