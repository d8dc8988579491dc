BEGIN TRANSACTION;
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0002');
CREATE TABLE alerts (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "alerts" VALUES('07eed2977b14832c598d3f9940c8c3e7','2027-01-02 18:28:40.241514','{"schema":1,"id":"1","source":"telegram","channel":"-100","author":"anon-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","created_at":"2026-12-30T10:00:00Z","partial":false,"replay":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.8},"language":"en","language_supported":null,"spans":[{"start":8,"end":15}],"model":"toy-1","scored_by":null,"rule":null,"error":null,"event_id":"07eed2977b14832c598d3f9940c8c3e7","text_hash":"bb0272824dd17a5a94d8d2727cdb080b","kind":"flag","text":"the cat zorblat here","url":"https://t.me/c/1/1"}');
CREATE TABLE cursors (
	source TEXT NOT NULL, 
	cursor TEXT NOT NULL, 
	PRIMARY KEY (source)
);
INSERT INTO "cursors" VALUES('telegram:bot:7001','{"offset":5}');
CREATE TABLE dead_letters (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "dead_letters" VALUES('3585e0b7482e3ce3f05362a501bd9df4','2027-01-02 18:28:40.241514','{"schema":1,"reason":"not valid JSON","origin":"posts.jsonl line 3"}');
CREATE TABLE source_health (
	source TEXT NOT NULL, 
	health TEXT NOT NULL, 
	PRIMARY KEY (source)
);
INSERT INTO "source_health" VALUES('telegram:bot:7001','{"source":"telegram:bot:7001","state":"ok","detail":"","since":"2027-01-02T18:28:40.243984Z","last_post":"2027-01-02T18:28:40.243985Z","last_gap":null}');
CREATE TABLE verdicts (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, 
	PRIMARY KEY (id)
);
INSERT INTO "verdicts" VALUES('07eed2977b14832c598d3f9940c8c3e7','2027-01-02 18:28:40.241514','{"schema":1,"id":"1","source":"telegram","channel":"-100","author":"anon-aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa","created_at":"2026-12-30T10:00:00Z","partial":false,"replay":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.8},"language":"en","language_supported":null,"spans":[{"start":8,"end":15}],"model":"toy-1","scored_by":null,"rule":null,"error":null,"event_id":"07eed2977b14832c598d3f9940c8c3e7","text_hash":"bb0272824dd17a5a94d8d2727cdb080b"}');
INSERT INTO "verdicts" VALUES('8b325432bc09086aceddff4f7b470dc6','2027-01-02 18:28:40.241514','{"schema":1,"id":"2","source":null,"channel":null,"author":null,"created_at":null,"partial":false,"replay":false,"flagged":false,"score":0.1,"label":"neutral","categories":{},"language":null,"language_supported":null,"spans":[],"model":null,"scored_by":null,"rule":null,"error":null,"event_id":"8b325432bc09086aceddff4f7b470dc6","text_hash":"d14a58bae804a2b80b5b76a010239c88"}');
COMMIT;
