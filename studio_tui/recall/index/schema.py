"""The index's stored format. A released migration is never edited: add one.

`keys`, `words.searchable` and the digests of `passages`, `owners` and `fingerprints` are part of it too.
"""

from studio_tui.recall.index.fingerprints import conversation_lead
from studio_tui.recall.index.owners import owner_of, wide_owner_of

APPLICATION_ID = 0x416E5263  # "AnRc"

MIGRATIONS = [
    """
    CREATE TABLE sources (
        id INTEGER PRIMARY KEY,
        identity TEXT NOT NULL UNIQUE,
        version TEXT,                  -- of the store when it was last indexed whole
        created_at TEXT NOT NULL,
        indexed_at TEXT,
        recalled_at TEXT
    );

    CREATE TABLE scopes (id INTEGER PRIMARY KEY, source INTEGER NOT NULL, user TEXT, tenant TEXT);
    CREATE INDEX scopes_by_owner ON scopes (source, user, tenant);

    -- A conversation, or a knowledge file.
    CREATE TABLE documents (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        source INTEGER,                -- NULL once it is cleared, while it still has forgotten chunks
        ref TEXT NOT NULL,
        slot INTEGER NOT NULL,
        session_id TEXT NOT NULL,
        agent TEXT,
        updated_at TEXT NOT NULL,
        stamp TEXT NOT NULL,           -- differs when it has to be read again
        next_ordinal INTEGER NOT NULL,
        active INTEGER NOT NULL,       -- how many of its chunks have text
        messages INTEGER NOT NULL,     -- how many rows it had at its source
        UNIQUE (source, ref)
    );
    CREATE INDEX documents_by_slot ON documents (slot, active, agent);

    -- `text` is only what may be recalled, so no reader has to know about forgetting.
    CREATE TABLE chunks (
        key INTEGER PRIMARY KEY,
        position INTEGER NOT NULL,
        role TEXT NOT NULL,
        created_at TEXT NOT NULL,
        digest INTEGER NOT NULL,
        state TEXT,                    -- NULL, masked, forgotten or erased
        compacted INTEGER,             -- compaction deleted its row
        text TEXT NOT NULL
    );
    CREATE INDEX chunks_altered ON chunks (key) WHERE state IS NOT NULL;
    CREATE VIRTUAL TABLE terms USING fts5 (
        text, content='', detail=none, columnsize=0, tokenize='porter ascii'
    );
    INSERT INTO terms (terms, rank) VALUES ('hashsize', 16000000);
    CREATE TABLE vectors (key INTEGER PRIMARY KEY, model TEXT NOT NULL, vector BLOB NOT NULL);

    -- The whole text of forgotten chunks, and of the chunks that repeat them, until it is erased.
    -- A forgotten chunk that its source no longer has is left with NULL.
    CREATE TABLE withheld (key INTEGER PRIMARY KEY, forgotten_at TEXT, text TEXT);
    CREATE TABLE fingerprints (
        scope INTEGER NOT NULL,
        chunk INTEGER,                 -- NULL once it is erased
        lead INTEGER NOT NULL,
        length INTEGER NOT NULL,
        digest INTEGER NOT NULL
    );
    CREATE INDEX fingerprints_by_scope ON fingerprints (scope);
    CREATE INDEX fingerprints_by_chunk ON fingerprints (chunk);

    CREATE TABLE residue (kind TEXT PRIMARY KEY, token INTEGER NOT NULL) WITHOUT ROWID;

    CREATE TABLE queries (
        id INTEGER PRIMARY KEY,
        at TEXT NOT NULL,
        source INTEGER NOT NULL,
        user TEXT NOT NULL,
        tenant TEXT,
        agent TEXT,
        results INTEGER NOT NULL,
        text TEXT NOT NULL
    );
    CREATE INDEX queries_by_time ON queries (at);
    """,
    """
    -- What is forgotten belongs to an owner (see `owners`), and no longer to one source's scope.
    ALTER TABLE scopes ADD COLUMN owner INTEGER;
    ALTER TABLE scopes ADD COLUMN wide_owner INTEGER;
    UPDATE scopes SET (owner, wide_owner) = (
        SELECT owner_of(identity, user, tenant), wide_owner_of(identity, user) FROM sources WHERE id = source
    );
    DROP INDEX fingerprints_by_scope;
    DROP INDEX fingerprints_by_chunk;
    ALTER TABLE fingerprints RENAME COLUMN scope TO owner;
    -- Format 1 knew fewer tenant keys, so a scope without a tenant may have been any tenant's.
    UPDATE fingerprints SET owner = (
        SELECT iif(tenant IS NULL, wide_owner, s.owner) FROM scopes AS s WHERE id = fingerprints.owner
    );
    UPDATE fingerprints SET lead = known.lead FROM (
        SELECT digest, conversation_lead(ref) AS lead FROM chunks INDEXED BY chunks_altered
        CROSS JOIN documents ON slot = key >> 20 WHERE state IS NOT NULL AND role != 'knowledge'
    ) AS known WHERE length = 0 AND fingerprints.digest = known.digest;

    -- A forgetting is one act of forgetting. It may take several chunks, which are restored together.
    ALTER TABLE fingerprints RENAME COLUMN chunk TO forgetting;
    CREATE INDEX fingerprints_by_owner ON fingerprints (owner);
    CREATE INDEX fingerprints_by_forgetting ON fingerprints (forgetting);
    ALTER TABLE withheld ADD COLUMN forgetting INTEGER;
    UPDATE withheld SET forgetting = key WHERE forgotten_at IS NOT NULL;

    ALTER TABLE documents ADD COLUMN ending TEXT NOT NULL DEFAULT '';
    -- 1 if only its end was read last time.
    ALTER TABLE documents ADD COLUMN appended INTEGER NOT NULL DEFAULT 0;

    -- What an erased user said in a source until then, and in each conversation that they had by then.
    CREATE TABLE erased_users (
        source INTEGER NOT NULL, owner INTEGER NOT NULL, until TEXT NOT NULL, PRIMARY KEY (source, owner)
    ) WITHOUT ROWID;
    CREATE TABLE erased_conversations (
        digest INTEGER PRIMARY KEY, until TEXT NOT NULL, last_position INTEGER NOT NULL
    );

    -- Format 1 stored secrets. `tidying` masks them before anything is read.
    INSERT INTO residue SELECT 'secrets', 0 WHERE EXISTS (SELECT 1 FROM sources);
    UPDATE sources SET version = NULL;
    """,
]

FUNCTIONS = owner_of, wide_owner_of, conversation_lead
"""What the migrations call."""
