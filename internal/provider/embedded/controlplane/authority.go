// Package controlplane describes the embedded cluster's control plane: its
// certificates, its programs' flags, and the few API calls that running it takes.
// It does without client-go, to keep the supervisor small and quick to build.
package controlplane

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net/netip"
	"time"
)

// Authority is a certificate authority. All keys are ECDSA, which takes no
// time to generate.
type Authority struct {
	KeyPair
	certificate *x509.Certificate
	key         *ecdsa.PrivateKey
}

// KeyPair is a certificate and its key, in PEM.
type KeyPair struct {
	Certificate, Key []byte
}

// NewAuthority makes a self-signed authority.
func NewAuthority(name string) (*Authority, error) {
	return issue(nil, &x509.Certificate{
		Subject: pkix.Name{CommonName: name}, IsCA: true, BasicConstraintsValid: true,
		KeyUsage: x509.KeyUsageCertSign | x509.KeyUsageDigitalSignature,
	})
}

// Client issues a certificate for a user in groups.
func (a *Authority) Client(user string, groups ...string) (KeyPair, error) {
	return a.leaf(&x509.Certificate{Subject: pkix.Name{CommonName: user, Organization: groups}}, x509.ExtKeyUsageClientAuth)
}

// Server issues a certificate for host names and IP addresses.
func (a *Authority) Server(hosts ...string) (KeyPair, error) {
	template := &x509.Certificate{Subject: pkix.Name{CommonName: hosts[0]}}
	for _, host := range hosts {
		if address, err := netip.ParseAddr(host); err == nil {
			template.IPAddresses = append(template.IPAddresses, address.AsSlice())
		} else {
			template.DNSNames = append(template.DNSNames, host)
		}
	}
	return a.leaf(template, x509.ExtKeyUsageServerAuth)
}

func (a *Authority) leaf(template *x509.Certificate, usage x509.ExtKeyUsage) (KeyPair, error) {
	template.KeyUsage, template.ExtKeyUsage = x509.KeyUsageDigitalSignature, []x509.ExtKeyUsage{usage}
	issued, err := issue(a, template)
	if err != nil {
		return KeyPair{}, err
	}
	return issued.KeyPair, nil
}

// issue signs a new key. With no signer, the key signs for itself.
func issue(signer *Authority, template *x509.Certificate) (*Authority, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return nil, err
	}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().AddDate(1, 0, 0)
	if signer == nil {
		signer = &Authority{certificate: template, key: key}
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, signer.certificate, key.Public(), signer.key)
	if err != nil {
		return nil, err
	}
	certificate, err := x509.ParseCertificate(signed)
	if err != nil {
		return nil, err
	}
	encodedKey, err := x509.MarshalECPrivateKey(key)
	return &Authority{certificate: certificate, key: key, KeyPair: KeyPair{
		Certificate: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}),
		Key:         pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: encodedKey}),
	}}, err
}

const kubeconfigFormat = `apiVersion: v1
kind: Config
current-context: aftermath
clusters:
- name: aftermath
  cluster: {server: %q, certificate-authority-data: %s}
users:
- name: aftermath
  user: {client-certificate-data: %s, client-key-data: %s}
contexts:
- name: aftermath
  context: {cluster: aftermath, user: aftermath}
`

// Kubeconfig makes a self-contained kubeconfig for a user in groups.
func (a *Authority) Kubeconfig(server, user string, groups ...string) ([]byte, error) {
	pair, err := a.Client(user, groups...)
	encode := base64.StdEncoding.EncodeToString
	return fmt.Appendf(nil, kubeconfigFormat, server, encode(a.Certificate), encode(pair.Certificate), encode(pair.Key)), err
}
