BEGIN TRANSACTION;
CREATE TABLE actions (
	number INTEGER NOT NULL, 
	at DOUBLE NOT NULL, 
	alert VARCHAR(32) NOT NULL, 
	outlet TEXT NOT NULL, 
	verb TEXT NOT NULL, 
	outcome TEXT NOT NULL, 
	score DOUBLE, 
	channel TEXT, 
	post TEXT, 
	asked_by TEXT, 
	detail TEXT, 
	PRIMARY KEY (number)
);
CREATE TABLE alembic_version (
	version_num VARCHAR(32) NOT NULL, 
	CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num)
);
INSERT INTO "alembic_version" VALUES('0004');
CREATE TABLE alerts (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, source TEXT, channel TEXT, post TEXT, author TEXT, text_hash TEXT, pile TEXT, label TEXT, language TEXT, decision TEXT, posted DOUBLE, score DOUBLE, claimed_until DOUBLE, subject VARCHAR(32), claimed_by VARCHAR(32), claim_rank INTEGER, ruled BOOLEAN, 
	PRIMARY KEY (id)
);
INSERT INTO "alerts" VALUES('5bbd0651f191961ae4b8ca912e94c266','2027-01-04 13:36:32.305675','{"schema":1,"id":"1","source":"telegram","channel":"-1","author":null,"created_at":null,"partial":false,"replay":false,"notify":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.9},"language":"en","language_supported":true,"spans":[],"model":null,"scored_by":null,"rule":null,"error":null,"event_id":"5bbd0651f191961ae4b8ca912e94c266","text_hash":"29d8dff274fdcacb183a4873ccccb32e","fingerprint":"29d8dff274fdcacb183a4873ccccb32e","kind":"flag","text":"zorblat","url":null,"trend":null,"sampled":null}','telegram','-1','1',NULL,'29d8dff274fdcacb183a4873ccccb32e','flag','bullying','en','threat',1.79906979230567502974e+09,0.9,NULL,'dc43a85486d1cd539998dc4bcc5a1cae',NULL,NULL,0);
INSERT INTO "alerts" VALUES('ea85abd634f24e7c24b6f04e11c9ddcc','2027-01-04 13:36:32.305675','{"schema":1,"id":"2","source":"telegram","channel":"-1","author":null,"created_at":null,"partial":false,"replay":false,"notify":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.9},"language":"en","language_supported":true,"spans":[],"model":null,"scored_by":null,"rule":null,"error":null,"event_id":"ea85abd634f24e7c24b6f04e11c9ddcc","text_hash":"4895ecc6f0c011072af486ea30a1239c","fingerprint":"4895ecc6f0c011072af486ea30a1239c","kind":"flag","text":"another text","url":null,"trend":null,"sampled":null}','telegram','-1','2',NULL,'4895ecc6f0c011072af486ea30a1239c','flag','bullying','en',NULL,1.79906979230567502974e+09,0.9,NULL,'abcc78b803e8c244c428c58dbed88d7d',NULL,NULL,0);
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
INSERT INTO "dead_letters" VALUES('3088349ca5b15dffedd831aef96b0ab0','2027-01-04 13:36:32.305675','{"schema":1,"reason":"not valid JSON","origin":"elek.posts partition 0 offset 3"}');
CREATE TABLE deliveries (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	outlet TEXT NOT NULL, 
	alert VARCHAR(32) NOT NULL, 
	made DOUBLE NOT NULL, 
	attempts INTEGER NOT NULL, 
	asked_by TEXT, 
	due DOUBLE, 
	error TEXT
);
INSERT INTO "deliveries" VALUES(1,'file','5bbd0651f191961ae4b8ca912e94c266',1.79906979233454918857e+09,0,NULL,1.79906979233454942697e+09,NULL);
INSERT INTO "deliveries" VALUES(2,'file','ea85abd634f24e7c24b6f04e11c9ddcc',1.79906979233454918857e+09,0,NULL,1.79906979233454942697e+09,NULL);
CREATE TABLE early_labels (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, 
	alert VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE forgotten (
	id VARCHAR(32) NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE labels (
	number INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT, 
	id VARCHAR(32) NOT NULL, 
	subject VARCHAR(32) NOT NULL, 
	decided DOUBLE NOT NULL, 
	record JSON NOT NULL, 
	source TEXT, 
	channel TEXT, 
	post TEXT, 
	author TEXT, 
	text_hash TEXT, 
	UNIQUE (id)
);
INSERT INTO "labels" VALUES(1,'6cd5ccc722bb19f59422f194c3d4893d','dc43a85486d1cd539998dc4bcc5a1cae',1.79906979234910798068e+09,'{"schema":1,"label":"threat","retract":false,"reviewer":"dana","event_id":"5bbd0651f191961ae4b8ca912e94c266","text":"zorblat","source":"telegram","channel":"-1","id":"1","author":null,"created_at":"2027-01-04T13:36:32.349108Z","via":"topic","remove":false}','telegram','-1','1',NULL,'29d8dff274fdcacb183a4873ccccb32e');
CREATE TABLE score_counts (
	hour BIGINT NOT NULL, 
	bin INTEGER NOT NULL, 
	posts BIGINT NOT NULL, 
	PRIMARY KEY (hour, bin)
);
INSERT INTO "score_counts" VALUES(499741,9,2);
CREATE TABLE set_aside (
	subject VARCHAR(32) NOT NULL, 
	version TEXT NOT NULL, 
	PRIMARY KEY (subject)
);
CREATE TABLE source_health (
	source TEXT NOT NULL, 
	health TEXT NOT NULL, 
	PRIMARY KEY (source)
);
CREATE TABLE tallies (
	id VARCHAR(32) NOT NULL, 
	hour BIGINT NOT NULL, 
	posts BIGINT NOT NULL, 
	source TEXT, 
	channel TEXT, 
	label TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "tallies" VALUES('25edb1101c11650d2c2f4e8b01ebaf3e',499741,2,'telegram','-1','bullying');
CREATE TABLE trend_windows (
	id TEXT NOT NULL, 
	expires DOUBLE NOT NULL, 
	state JSON NOT NULL, 
	PRIMARY KEY (id)
);
CREATE TABLE verdicts (
	id VARCHAR(32) NOT NULL, 
	stored_at DATETIME NOT NULL, 
	record JSON NOT NULL, source TEXT, channel TEXT, post TEXT, author TEXT, text_hash TEXT, 
	PRIMARY KEY (id)
);
INSERT INTO "verdicts" VALUES('5bbd0651f191961ae4b8ca912e94c266','2027-01-04 13:36:32.305675','{"schema":1,"id":"1","source":"telegram","channel":"-1","author":null,"created_at":null,"partial":false,"replay":false,"notify":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.9},"language":"en","language_supported":true,"spans":[],"model":null,"scored_by":null,"rule":null,"error":null,"event_id":"5bbd0651f191961ae4b8ca912e94c266","text_hash":"29d8dff274fdcacb183a4873ccccb32e","fingerprint":"29d8dff274fdcacb183a4873ccccb32e"}','telegram','-1','1',NULL,'29d8dff274fdcacb183a4873ccccb32e');
INSERT INTO "verdicts" VALUES('07c9318642a67d15e5cc8a1a07a3054d','2027-01-04 13:36:32.305675','{"schema":1,"id":"2","source":"telegram","channel":"-1","author":null,"created_at":null,"partial":false,"replay":false,"notify":false,"flagged":true,"score":0.9,"label":"bullying","categories":{"bullying":0.9},"language":"en","language_supported":true,"spans":[],"model":null,"scored_by":null,"rule":null,"error":null,"event_id":"07c9318642a67d15e5cc8a1a07a3054d","text_hash":"29d8dff274fdcacb183a4873ccccb32e","fingerprint":"29d8dff274fdcacb183a4873ccccb32e"}','telegram','-1','2',NULL,'29d8dff274fdcacb183a4873ccccb32e');
CREATE INDEX ix_alerts_subject ON alerts (subject);
CREATE INDEX ix_alerts_claimed_by ON alerts (claimed_by);
CREATE INDEX ix_labels_subject ON labels (subject);
CREATE INDEX ix_early_labels_alert ON early_labels (alert);
CREATE INDEX ix_tallies_hour ON tallies (hour);
CREATE INDEX ix_deliveries_alert ON deliveries (alert);
CREATE INDEX ix_actions_at ON actions (at);
CREATE INDEX ix_alerts_waiting ON alerts (pile, decision, stored_at);
CREATE INDEX ix_deliveries_due ON deliveries (outlet, due);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('deliveries',2);
INSERT INTO "sqlite_sequence" VALUES('labels',1);
COMMIT;
