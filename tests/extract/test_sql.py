import subprocess
import sys

import pytest

from dagdocs.extract.sql import Mention, Missed, looks_like_sql, mentions


def named(text, *dialects):
    """As `reads > writes`."""
    found = [each for each in mentions(text, dialects) if isinstance(each, Mention)]
    temporary = {each.name for each in found if each.role == "temporary"}
    sides = [sorted({each.name for each in found if each.role == role} - temporary) for role in ("reads", "writes")]
    return " > ".join(map(" ".join, sides)).strip()


def missed(text):
    return [(each.kind, each.line) for each in mentions(text) if isinstance(each, Missed)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("SELECT 1", ">"),
        ("select * from a.b join c on true", "a.b c >"),
        ("select * from a, b where x in (select y from c)", "a b c >"),
        ('INSERT INTO "Mart"."Daily Orders" (a, b) SELECT a, b FROM raw.orders', "raw.orders > Mart.Daily Orders"),
        ("with x as (select * from a), y as (select * from x) insert into b select * from y", "a > b"),
        ("with orders as (select * from orders) select * from orders", "orders >"),
        ("with recursive r as (select 1 from a union all select 1 from r) select * from r", "a >"),
        ("with gone as (delete from a returning *) insert into b select * from gone", "> a b"),
        ("create temp table t as select * from a; insert into b select * from t; drop table t", "a > b"),
        ("create temp table t as (select * from a, c); select * into b from t", "a c > b"),
        ("select extract(day from ts), trim(both 'x' from y) from a where p is distinct from q", "a >"),
        ("select 'from x' -- from y\n/* join z; */ from a", "a >"),
        ("select * from generate_series(1, 3) g, unnest(x) u", ">"),
        ("select * from information_schema.tables, pg_catalog.pg_class", ">"),
        ("merge into a t using b s on t.id = s.id when matched then update set x = 1", "b > a"),
        ("merge a t using (select * from b) s on true when not matched then insert row", "b > a"),
        ("update a set x = b.x from b where a.id = b.id", "b > a"),
        ("update o set x = 1 from dbo.orders o join c on c.id = o.id", "c > dbo.orders"),
        ("select * from files join program on true", "files program >"),
        ("select * from first, local, row_1 where x in (select y from directory)", "directory first local row_1 >"),
        ("merge into a using delta on true when matched then delete", "delta > a"),
        ("merge a using b on true when not matched then insert row", "b > a"),
        ("create table a using iceberg as select * from b", "b > a"),
        ("alter table a alter column x type int using x::int", "> a"),
        ("copy a from program 'gunzip -c a.gz'", "> a"),
        ("load data into a from files (uris = ['gs://b/k'])", "gs://b/k > a"),
        ("insert overwrite local directory '/tmp/a' select * from b", "b >"),
        ("insert overwrite directory 's3://b/k' select * from a", "a > s3://b/k"),
        ("insert first when x > 1 then into a select x from b", "b > a"),
        ("insert all into a values (1) into c (y) values (x) select x from b", "b > a c"),
        ("merge into a with (holdlock) as t using b on 1 = 1 when matched then delete", "b > a"),
        ("insert into delta.`s3://b/out` select * from parquet.`s3://b/k.parquet`", "s3://b/k.parquet > s3://b/out"),
        ("select * from a, parquet.`s3://b/k.parquet`", "a s3://b/k.parquet >"),
        ("delete from a using b where a.id = b.id", "b > a"),
        ("insert into a values (%s, %(b)s) on conflict (id) do update set x = 1", "> a"),
        ("truncate a, b; drop table if exists c, d; refresh materialized view concurrently e", "> a b c d e"),
        ("create or replace view v as select * from a", "a > v"),
        ("create table if not exists a (id int references b (id))", "> a"),
        ("create table a (like b including all)", "b > a"),
        ("create index i on a using btree (x); grant select on a to b; revoke all on a from b", ">"),
        ("alter table s.a_new rename to a", "> s.a s.a_new"),
        ("create function f() returns int as $$ select 1 from a; $$ language sql", ">"),
        ("do $$ begin delete from a; insert into a select * from b; end $$", "b > a"),
        ("\\set x 1\n\\copy a from stdin with (format csv)\ncopy b (x) to stdout", "b > a"),
        ("copy (select * from a) to stdout", "a >"),
        ("copy a from 's3://b/k' iam_role 'r'", "s3://b/k > a"),
        ("copy into a from @stage/path", "> a"),
        ("unload ('select * from a where x = ''y''') to 's3://b/k'", "a > s3://b/k"),
        ("export data options (uri = 'gs://b/*.csv') as select * from `p.d.a`", "p.d.a > gs://b/*.csv"),
        ("select * from read_parquet('s3://b/k') where url = 's3://other/k'", "s3://b/k >"),
        ("select * from `my-project.d.a` a, a.items join my-project.d.b using (id)", "my-project.d.a my-project.d.b >"),
        ("select * into #t from [dbo].[a]\nGO\nselect * from #t", "dbo.a >"),
        ("insert overwrite table a partition (ds = '1') select * from b", "b > a"),
        ("insert into {schema}.a_{ds} select * from `{var.project}.d.b`", "{var.project}.d.b > {schema}.a_{ds}"),
        ("with x as (select 1 from a) select extract(day from d) from x, {more} {more} ( join b", "a b >"),
    ],
)
def test_tables_and_objects(text, expected):
    assert named(text) == expected


def test_the_dialect_decides_what_is_a_string():
    assert named("select 'it\\'s from x' from a # from b", "bigquery") == "a >"
    assert named("select '\\' from a; select '' from b", "postgres") == "a b >"


def test_each_name_has_its_line():
    text = "-- note\ndelete from a;\n\ninsert into b\nselect * from (\n  select 1 from c\n) x"
    assert {each.name: each.line for each in mentions(text)} == {"a": 2, "b": 4, "c": 6}
    assert mentions(text.replace("\n", "\r\n")) == mentions(text)


def test_what_cannot_be_followed_is_said_and_loses_no_other_statement():
    text = "select ( from a where ((;\n{statement};\ncall refresh();\nselect mart.rebuild(1);\ninsert into b values (1)"
    assert missed(text) == [("unparsed", 1), ("unknown", 2), ("unseen", 3), ("unseen", 4)]
    assert named(text) == "a > b"


@pytest.mark.parametrize(
    ("text", "expected", "gaps"),
    [
        ("create table if not exists s.a as\ntable t.b with no data", "t.b > s.a", []),
        ("do $$ begin if not exists (select 1 from pg_index) then alter table a add c int; end if; end $$", "> a", []),
        ("do $$ begin if x then execute 'create view v as select 1 from a'; end if; end $$", "a > v", []),
        ("if exists (select 1 from a) then delete from b; else update c set x = 1 from d; end if", "a d > b c", []),
        ("execute immediate 'truncate table orders_' || day", ">", ["unknown"]),
        ("execute format('delete from %I', name)", ">", ["unknown"]),
        ("exec ('truncate table ' + @name)", ">", ["unknown"]),
        ("exec [dbo].[refresh] 1", ">", ["unseen"]),
        ("select add_columns('a', 'b')", ">", ["unseen"]),
        ("select now(); select pg_backend_pid(); select to_regclass('b'); select max(x) from a", "a >", []),
    ],
)
def test_procedural_sql(text, expected, gaps):
    assert named(text) == expected
    assert [kind for kind, _ in missed(text)] == gaps


@pytest.mark.parametrize(
    "text",
    [
        "-- daily\n (SELECT 1)",
        "EXEC dbo.refresh",
        ";WITH a AS (SELECT 1) SELECT * FROM a",
        "IF OBJECT_ID('a') IS NOT NULL DROP TABLE a",
        "GRANT SELECT ON a TO analysts; TRUNCATE a",
        "BEGIN;\nDELETE FROM a",
    ],
)
def test_sql_is_known_by_its_start(text):
    assert looks_like_sql(text)


@pytest.mark.parametrize("text", ["orders from yesterday", "selected rows", "if it rains"])
def test_prose_is_not_sql(text):
    assert not looks_like_sql(text)


def test_plain_statements_do_not_import_the_parser():
    code = "import sys, dagdocs.extract.sql as s; s.mentions('insert into a select count(*) from b'); "
    subprocess.run([sys.executable, "-c", code + "sys.exit('sqlglot' in sys.modules)"], check=True)


def test_statements_that_differ_only_in_numbered_names_keep_their_own_tables():
    for part in ("part_1", "part_22", "_name0_", "pg_1"):
        text = f"with recent_1 as (select * from raw.{part})\ninsert into {part}_copy select * from recent_1, log_7"
        found = [each for each in mentions(text) if each.name != "log_7"]
        expected = {("reads", f"raw.{part}", 1), ("writes", f"{part}_copy", 2)}
        assert set(found) == (set() if part == "pg_1" else expected)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("with Part_1 as (select * from a) select * from part_1, b", "a b >"),
        ("with part_1 (x) as (select * from a) select * from part_1, b", "a b >"),
        ("update o_1 set x = 1 from dbo.orders_1 o_1, c", "c > dbo.orders_1"),
        ("select _utf8mb4'x' as y from `a_1`, b", "a_1 b >"),
    ],
)
def test_numbered_names_are_matched_as_others_are(text, expected):
    assert named(text) == expected
    assert not missed(text)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select (select max(x) from a), y from b, c where z", "a b c >"),
        ("select x from a, b where y = 1 or exists (select 1 from d)", "a b d >"),
        ("select x is distinct from y, z from a, b", "a b >"),
        ("select t.from, t.where from a t, b", "a b >"),
        ('select "x from y", "(" from a, b where "select" = 1', "a b >"),
        ("select count(*) filter (where x > 1) from a, b", "a b >"),
        ("select x from a, b where y union all select x from c where z order by 1", "a b c >"),
        ("select x into c from a, b where y", "a b > c"),
        ("with x as (select 1 from a where y) insert into b select * from x where z on conflict do nothing", "a > b"),
        ("insert into b select * from a, c on conflict (id) where live do nothing", "a c > b"),
        ("select f(g(h(i(j(k(x)))))) from a, b where ((((((y))))))", "a b >"),
        ("select x y z {more} from a, b where w {filter} {order}", "a b >"),
    ],
)
def test_columns_and_conditions_hide_no_table_and_need_not_parse(text, expected):
    assert named(text) == expected
    assert not missed(text)


@pytest.mark.parametrize("columns", ["x", "x,\n  y,\n  z", "x, -- from y\n  'a\nb'"])
def test_lines_count_the_columns_and_conditions(columns):
    text = f"with r as (select {columns}\nfrom a where {columns} is null)\nselect {columns} from r,\nb"
    extra = columns.count("\n")
    assert {each.name: each.line for each in mentions(text)} == {"a": 2 + extra, "b": 4 + 3 * extra}


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [
        ("mysql", "update s.a x join s.b y on x.id = y.id set x.name = y.name", "s.b > s.a"),
        ("mysql", "update a, b set b.x = a.x where a.id = b.id", "a > b"),
        ("mysql", "update a left join b using (id) set x = 1", "b > a"),
        ("mysql", "update low_priority ignore a set x = 1; insert ignore b values (1)", "> a b"),
        ("mysql", "replace a values (1); delete quick from b", "> a b"),
        ("mysql", "delete from x using s.a x join b on true", "b s.a > s.a"),
        ("mysql", "rename table d.a to d.old, d.new to d.a", "> d.a d.new d.old"),
        ("mysql", "alter table a rename b; alter table c rename column x to y", "> a b c"),
        ("mysql", "alter table a exchange partition p with table b", "> a b"),
        ("mysql", "select * from a straight_join b", "a b >"),
        ("mysql", "create algorithm=merge definer=`u`@`%` sql security definer view v as select * from a", "a > v"),
        ("mysql", "use shop; insert into a select * from x.b", "x.b > shop.a"),
        ("tsql", "use shop\ndelete from a", "> a"),
        ("tsql", "delete top (100) from dbo.a; update top (5) percent dbo.b with (tablock) set x = 1", "> dbo.a dbo.b"),
        ("tsql", "insert into a select * from b (nolock)", "b > a"),
        ("tsql", "delete from a output deleted.* into archive where x = 1", "> a archive"),
        ("tsql", "merge a using b on 1 = 1 when matched then\ndelete\noutput $action into log", "b > a log"),
        ("tsql", "with twice as (select * from dbo.a) delete from twice where n > 1", "> dbo.a"),
        ("tsql", "declare @n int; select * into b from a; alter table b switch to c", "a > b c"),
        ("postgres", "with a as (select * from b) delete from a where x in (select x from a)", "b > a"),
        ("postgres", "do $$ declare n int; m int; begin select 1, 2 into strict n, m from a; end $$", "a >"),
        (
            "postgres",
            "set search_path to s; create temp table t (); insert into a select * from t, b",
            "s.b > s.a",
        ),
        ("postgres", "set search_path to s; set search_path to t, public; truncate only a", "> a"),
        ("postgres", "alter table s.a set schema t", "> s.a t.a"),
        ("snowflake", "insert into identifier('m.a') select * from table('s.b'), identifier($c)", "s.b {value} > m.a"),
        ("snowflake", "use schema s; use warehouse w; create stream changes on table a", "s.a > s.changes"),
        ("snowflake", "create task nightly as delete from a", ">"),
        ("bigquery", "delete d.a where true", "> d.a"),
        ("databricks", "replace table a as select * from b", "b > a"),
        ("clickhouse", "exchange tables a and b; select * from c array join tags", "c > a b"),
        ("clickhouse", "insert into function s3('s3://b/out') select * from s3('s3://b/in')", "s3://b/in > s3://b/out"),
    ],
)
def test_the_words_of_a_dialect_are_no_tables_and_hide_none(dialect, text, expected):
    assert named(text, dialect) == expected
    assert [each for each in mentions(text, (dialect,)) if isinstance(each, Missed)] == []


def test_an_alias_is_no_table_where_statements_lack_semicolons():
    assert named("update x set n = 1 from a x\ndelete y from b y", "tsql") == "a b > a b"


@pytest.mark.parametrize(
    "text",
    [
        "insert into a select * from dblink('other', 'select x from b') as t (x int)",
        "insert into a select * from openquery(other, 'select x from b')",
        "insert into a select * from mart.orders_of(1)",
        "insert into a select * from orders_of(1)",
        "insert into a select 1 where 1 in (select id from children(1))",
        "insert into a exec dbo.orders",
        "truncate table a\nexec dbo.refresh",
        "truncate a; dbo.refresh 1",
        "begin delete a; refresh_all(1); end",
        "copy into a from @stage/path",
        "truncate a; drop schema if exists old cascade",
    ],
)
def test_data_behind_a_statement_is_a_gap(text):
    assert (named(text), [kind for kind, _ in missed(text)]) == ("> a", ["unseen"])


def test_lines_count_what_was_blanked():
    assert mentions("delete top\n(1)\nfrom a", ("tsql",)) == (Mention("writes", "a", 3),)


@pytest.mark.parametrize(
    "text",
    [
        "select * from generate_series(1, 3) join unnest(x) u on true",
        "select * from a cross join lateral jsonb_array_elements(a.x)",
        "select extract(year from now()), trim(both from lower(x)) from a where x is distinct from coalesce(y, 1)",
    ],
)
def test_a_built_in_function_is_no_gap(text):
    assert missed(text) == []


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("create schema if not exists s with (location = 's3://b/s')", ">"),
        ("create database s location 's3://b/s'", ">"),
        ("create external table a (x int) location 's3://b/a'", "s3://b/a > a"),
        ("create table a with (external_location = 's3://b/a') as select * from c", "c > a s3://b/a"),
    ],
)
def test_locations(text, expected):
    assert named(text, "trino") == expected
