package unixrpc

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func serving(t *testing.T, handle Handler[string, string]) string {
	socket := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", socket)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go Serve(listener, handle)
	return socket
}

func TestFilesTravelAndAreClosed(t *testing.T) {
	socket := serving(t, func(_ context.Context, text string, files []*os.File) (string, error) {
		_, err := files[0].WriteString(text)
		return "written", err
	})
	reader, writer, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	answer, err := Call[string](t.Context(), socket, "hello", writer)
	if err = errors.Join(err, writer.Close()); err != nil || answer != "written" {
		t.Fatal(answer, err)
	}
	if got, err := io.ReadAll(reader); err != nil || string(got) != "hello" {
		t.Fatal(string(got), err)
	}
}

func TestARefusalIsNotAnAbsence(t *testing.T) {
	socket := serving(t, func(_ context.Context, how string, _ []*os.File) (string, error) {
		if how == "panic" {
			panic("on purpose")
		}
		return "", errors.New("refused on purpose")
	})
	for _, how := range []string{"panic", "refuse"} {
		if _, err := Call[string](t.Context(), socket, how); err == nil || errors.Is(err, ErrUnreachable) || !strings.Contains(err.Error(), "on purpose") {
			t.Errorf("%s: got %v", how, err)
		}
	}
	if _, err := Call[string](t.Context(), socket+"-absent", ""); !errors.Is(err, ErrUnreachable) {
		t.Errorf("with no server, got %v", err)
	}
}

func TestAHandlersContextLastsAsLongAsTheLine(t *testing.T) {
	contexts := make(chan context.Context, 2)
	socket := serving(t, func(ctx context.Context, _ string, _ []*os.File) (string, error) {
		contexts <- ctx
		return "", nil
	})
	dialing, dialed := context.WithCancel(t.Context())
	_, line, err := Hold[string](dialing, socket, "")
	dialed()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Call[string](t.Context(), socket, ""); err != nil {
		t.Fatal(err)
	}
	held, called := <-contexts, <-contexts
	<-called.Done()
	if held.Err() != nil {
		t.Fatal("it ended while the line was open")
	}
	_ = line.Close()
	<-held.Done()
}

func TestGivingUpEndsTheHandler(t *testing.T) {
	ctx, giveUp := context.WithCancel(t.Context())
	ended := make(chan struct{})
	socket := serving(t, func(ctx context.Context, _ string, _ []*os.File) (string, error) {
		giveUp()
		<-ctx.Done()
		close(ended)
		return "", nil
	})
	if _, err := Call[string](ctx, socket, ""); !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	<-ended
}
