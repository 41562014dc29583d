# Databases and their clients. docs/components.md explains the keys.
version: 1
components:
  - name: sqlite
    licence: blessing
    cpe: sqlite:sqlite
    files: [sqlite3]
    symbols: [sqlite3_vfs_register, sqlite3VdbeExec]
    strings:
      - abbreviated query algorithm search
      - there is already an index named %s
      - too many arguments on %s() - max %d
    packages: [conda:libsqlite, conda:sqlite]
    versions:
      - {variable: sqlite3_version, sample: ["3.39.2", "3.39.2"]}
      - {function: sqlite3_libversion_number, units: [1000000, 1000, 1], sample: ["3039002", "3.39.2"]}
      - {bare: '3\.[2-9]\d\.\d', anywhere: true, sample: ["3.39.2", "3.39.2"]}

  - name: libpq
    licence: PostgreSQL
    cpe: postgresql:postgresql
    files: [pq]
    symbols: [PQconnectPoll]
    strings:
      - "could not get peer credentials: %s"
      - "PQgetline: not doing text COPY OUT"
      - Crypt authentication not supported
    packages: [conda:libpq]
    versions:
      - {function: PQlibVersion, units: [10000, 1], pattern: '^[1-9]\d\.\d\d?$', sample: ["180006", "18.6"]}
      - {function: PQlibVersion, units: [10000, 100, 1], pattern: '^9\.\d\.\d+$', sample: ["90503", "9.5.3"]}

  - name: mariadb-connector-c
    licence: LGPL-2.1-or-later
    files: [mariadb]
    symbols: [mariadb_get_infov]
    packages: [conda:mariadb-connector-c]
    versions:
      - {bare: '3\.\d\.\d+', sample: ["3.3.5", "3.3.5"]}

  - name: freetds
    licence: LGPL-2.0-or-later
    files: [sybdb, ct, tdsodbc]
    symbols: [tds_process_tokens]
    strings:
      - "tds_process_end: more_results = %d"
      - "tds_willconvert(%d, %d) returns %s"
      - Unable to set communications timer
    packages: [conda:freetds]
    versions:
      - {string: '^freetds v{version}', sample: ["freetds v1.4.17", "1.4.17"]}

  - name: unixodbc
    licence: LGPL-2.1-or-later
    cpe: unixodbc:unixodbc
    files: [odbc, odbcinst]
    symbols: [uodbc_open_stats, odbcinst_system_file_path]
    packages: [conda:unixodbc]
    versions:
      - {bare: '2\.3\.\d+', sample: ["2.3.7", "2.3.7"]}

  - name: hiredis
    licence: BSD-3-Clause
    cpe: redis:hiredis
    files: [hiredis]
    symbols: [redisReaderGetReply]
    strings: ["Protocol error, got %s as reply type byte", Bad integer value, Not enough information to reconnect]
    packages: [conda:libhiredis]

  - name: libmemcached
    licence: BSD-3-Clause
    files: [memcached]
    symbols: [memcached_server_push]
    versions:
      - {function: memcached_lib_version, sample: ["1.1.4", "1.1.4"]}

  - name: lmdb
    licence: OLDAP-2.8
    files: [lmdb]
    symbols: [mdb_env_create]
    strings:
      - "MDB_INVALID: File is not an LMDB file"
      - "MDB_KEYEXIST: Key/data pair already exists"
      - "MDB_CORRUPTED: Located page was wrong type"
    packages: [conda:lmdb]
    versions:
      - {string: 'LMDB {version}: ', sample: ["LMDB 0.9.22: (March 21, 2018)", "0.9.22"]}

  - name: leveldb
    licence: BSD-3-Clause
    files: [leveldb]
    symbols: [leveldb_open]
    strings:
      - corrupted compressed block contents
      - Deleting DB during memtable compaction
      - "Current memtable full; waiting..."
    packages: [conda:leveldb]
    versions:
      - {function: [leveldb_major_version, leveldb_minor_version], sample: ["1.18", "1.18"]}

  - name: rocksdb
    licence: Apache-2.0 OR GPL-2.0-only
    files: [rocksdb, rocksdb-shared]
    symbols: [rocksdb_open]
    strings:
      - safely ignoreable tag length error
      - A valid statement must have a '='.
      - In memory metadata insertion error
    instead-of: [leveldb]
    packages: [conda:rocksdb, maven:rocksdbjni]
    versions:
      - {file: '\.so\.(\d+\.\d+\.\d+)$', sample: ["librocksdb.so.6.8.1", "6.8.1"]}

  - name: arrow
    licence: Apache-2.0
    cpe: apache:arrow
    files: [arrow]
    strings:
      - Old metadata version not supported
      - Invalid column index to set field.
      - Dictionary values must be non-null
    packages: [conda:libarrow, pypi:pyarrow]
