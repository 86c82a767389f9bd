package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"
)

// patience only turns a hang into a failure.
const patience = 10 * time.Minute

// A session is one subject's server, with the teams in it.
type session struct {
	options
	subject
	*server

	stored   int
	creation figure // what storing the first teams cost
}

// A column holds one session's figures, by the name of the row.
type column map[string]figure

// withSession starts and fills a server for the length of one call.
func withSession(ctx context.Context, o options, subject subject, use func(*session) error) error {
	dir, err := os.MkdirTemp(o.dir, "bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	log.Printf("%s: starting", subject.title)
	s := &session{options: o, subject: subject}
	if s.server, err = subject.start(ctx, o, dir); err != nil {
		return err
	}
	defer s.stop()
	if s.creation, err = s.fill(ctx, o.teams); err != nil {
		return fmt.Errorf("create: %w", err)
	}
	return use(s)
}

// fill creates teams until there are as many as asked for.
func (s *session) fill(ctx context.Context, teams int) (figure, error) {
	log.Printf("%s: storing %d teams", s.title, teams)
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	cost, err := s.load(ctx, s.clients,
		func(serial int, _ time.Duration) bool { return s.stored+serial < teams },
		func(ctx context.Context, s *session, c client, serial int) error {
			return c.create(ctx, s.team(s.stored+serial))
		})
	s.stored = teams
	return cost, err
}

func (s *session) measure(ctx context.Context, rows []row) (column, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	figures := column{}
	for _, row := range rows {
		measured, err := row.measure(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", row.name, err)
		}
		log.Printf("%s: %s: %s", s.title, row.title, row.unit.format(measured.value))
		figures[row.name] = measured
	}
	return figures, nil
}

// withClients lends clients that have already connected, so that no handshake is measured.
func (s *session) withClients(ctx context.Context, count int, use func([]client) (figure, error)) (figure, error) {
	clients := make([]client, count)
	for i := range clients {
		c, err := s.dial(s.admin)
		if err != nil {
			return figure{}, err
		}
		defer c.close()
		if err := c.list(ctx, query{limit: 1, want: min(1, s.stored)}); err != nil {
			return figure{}, err
		}
		clients[i] = c
	}
	return use(clients)
}
