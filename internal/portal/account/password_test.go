package account

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/pgpour/pgpour/internal/pgtest"
	"github.com/pgpour/pgpour/internal/portal/database"
)

func TestMain(m *testing.M) { pgtest.Main(m) }

const (
	password = "the first password"
	// firstFormat is its hash as the first release stored it.
	firstFormat = "argon2id-19m-2t$E3PY2SQAR55CGRV73JZ4F5UZEW$7d3659cbc118f0ab2a8c1e7badaece5537780d044a55a4d4ab91a5fd14abec10"
)

func newStore(t *testing.T, hash string) (*Store, *pgtest.DB) {
	db := pgtest.New(t, "")
	s := NewStore(db.Pool)
	if err := errors.Join(database.Setup(t.Context(), db.Pool), s.Add(t.Context(), Account{Name: "amina", Org: "north"})); err != nil {
		t.Fatal(err)
	}
	db.Exec(t, `UPDATE pgpour_portal.account SET password_hash = $1`, hash)
	return s, db
}

func wantSignIn(t *testing.T, s *Store, password string, want error) {
	t.Helper()
	if _, err := s.SignIn(t.Context(), "amina", password, "192.0.2.1"); !errors.Is(err, want) {
		t.Errorf("signing in with %q gave %v, want %v", password, err, want)
	}
}

func wantHash(t *testing.T, db *pgtest.DB, prefix string) {
	t.Helper()
	hash := db.Rows(t, `SELECT password_hash FROM pgpour_portal.account`)[0]
	if !strings.HasPrefix(hash, prefix) {
		t.Errorf("the hash is %s, want %s…", hash, prefix)
	}
}

func TestHashInTheFirstFormatVerifiesAndBecomesPHCOnSigningIn(t *testing.T) {
	s, db := newStore(t, firstFormat)
	wantSignIn(t, s, "a guess", ErrUnknown)
	wantHash(t, db, firstFormat)
	wantSignIn(t, s, password, nil)
	wantHash(t, db, "$argon2id$v=19$m=19456,t=2,p=1$")
	wantSignIn(t, s, password, nil)
	wantSignIn(t, s, "a guess", ErrUnknown)
}

func TestHigherCostReachesAHashAtItsNextSignInsEvenIfTheyOverlap(t *testing.T) {
	s, db := newStore(t, "")
	if err := s.SetPassword(t.Context(), "amina", password); err != nil {
		t.Fatal(err)
	}
	wantHash(t, db, "$argon2id$v=19$m=19456,t=2,p=1$")
	cost.TimeCost++
	defer func() { cost.TimeCost-- }()

	var signIns sync.WaitGroup
	for range 4 {
		signIns.Go(func() { wantSignIn(t, s, password, nil) })
	}
	signIns.Wait()
	wantHash(t, db, "$argon2id$v=19$m=19456,t=3,p=1$")
}

func TestDamagedHashLetsNobodyIn(t *testing.T) {
	s, db := newStore(t, "")
	for _, hash := range []string{"", password, "argon2id-19m-2t$", firstFormat[:60], "$argon2id$v=19$m=19456,t=2,p=1$c2FsdHNhbHQ$"} {
		db.Exec(t, `UPDATE pgpour_portal.account SET password_hash = $1`, hash)
		wantSignIn(t, s, password, ErrUnknown)
		wantSignIn(t, s, "", ErrUnknown)
	}
}
