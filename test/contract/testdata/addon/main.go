// The add-on of the trial cluster's contract: a web page, an admission webhook, a
// conversion webhook and an aggregated API. It uses the standard library alone, to build quickly.
package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"fmt"
	"log"
	"net/http"
	"os"
)

type object = map[string]any

func main() {
	http.HandleFunc("/hello", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "hello") })
	http.HandleFunc("/refuse", review(func(object) object {
		return object{"allowed": false, "status": object{"message": "refused by the add-on"}}
	}))
	http.HandleFunc("/convert", review(func(request object) object {
		for _, converted := range request["objects"].([]any) {
			converted.(object)["apiVersion"], converted.(object)["converted"] = request["desiredAPIVersion"], true
		}
		return object{"convertedObjects": request["objects"], "result": object{"status": "Success"}}
	}))
	http.HandleFunc("/apis/aggregated.example.com/v1", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"kind": "APIResourceList", "apiVersion": "v1", "groupVersion": "aggregated.example.com/v1", "resources": []}`)
	})
	http.HandleFunc("/apis/aggregated.example.com/v1/caller", func(w http.ResponseWriter, r *http.Request) {
		if len(r.TLS.VerifiedChains) > 0 && r.Header.Get("X-Remote-User") != "" {
			fmt.Fprint(w, "vouched for by ", r.TLS.PeerCertificates[0].Subject.CommonName)
		}
	})

	pair, err := tls.X509KeyPair([]byte(os.Getenv("CERTIFICATE")), []byte(os.Getenv("KEY")))
	if err != nil {
		log.Fatal(err)
	}
	frontProxy := x509.NewCertPool()
	frontProxy.AppendCertsFromPEM([]byte(os.Getenv("FRONT_PROXY_CA")))
	secure := http.Server{Addr: ":8443", TLSConfig: &tls.Config{Certificates: []tls.Certificate{pair}, ClientCAs: frontProxy, ClientAuth: tls.VerifyClientCertIfGiven}}
	go func() { log.Fatal(http.ListenAndServe(":8080", nil)) }()
	log.Fatal(secure.ListenAndServeTLS("", ""))
}

func review(answer func(request object) object) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var asked struct {
			APIVersion, Kind string
			Request          object
		}
		if err := json.NewDecoder(r.Body).Decode(&asked); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		response := answer(asked.Request)
		response["uid"] = asked.Request["uid"]
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(object{"apiVersion": asked.APIVersion, "kind": asked.Kind, "response": response})
	}
}
