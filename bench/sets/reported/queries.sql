-- The shapes of reports that people found slow: one query a line, under its name.

-- visitors_by_agent
SELECT v.agent, count(DISTINCT h.visitor) FROM hit h JOIN visitor v ON v.id = h.visitor AND v.site = h.site WHERE h.site = md5('site0')::uuid AND h.at BETWEEN '2025-03-03 00:00:00Z' AND '2025-04-02 00:00:00Z' AND h.sort = 1 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 500;
-- visitors_by_page
SELECT page, count(DISTINCT visitor) FROM hit WHERE site = md5('site0')::uuid AND at BETWEEN '2025-03-03 00:00:00Z' AND '2025-04-02 00:00:00Z' AND sort = 1 GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 500;
-- recent_reports
SELECT min(r.person), r.report, count(*), max(r.began) FROM run r LEFT JOIN favourite f ON f.person = 1 AND f.report = r.report WHERE r.person = 1 AND r.via = 'direct' AND f.id IS NULL GROUP BY r.report, r.via ORDER BY 4 DESC LIMIT 8;
-- route_percentiles
SELECT r.route, percentile_disc(0.5) WITHIN GROUP (ORDER BY s.took), percentile_disc(0.9) WITHIN GROUP (ORDER BY s.took), percentile_disc(0.95) WITHIN GROUP (ORDER BY s.took), percentile_disc(0.99) WITHIN GROUP (ORDER BY s.took) FROM request r LEFT JOIN (SELECT tenant, request, extract(epoch FROM max(ended))::float8 - extract(epoch FROM min(began))::float8 AS took FROM step GROUP BY 1, 2) s ON s.request = r.id AND s.tenant = r.tenant WHERE r.tenant = 'tenant-0' AND r.at > '2025-05-03' AND r.at < '2025-06-01' GROUP BY r.route ORDER BY 4 DESC NULLS LAST, 1;
-- track_every_5s
SELECT floor(extract(epoch FROM at) / 5) * 5, avg(north), avg(east) FROM fix WHERE vehicle = 1 AND (journey IN (SELECT id FROM journey WHERE began BETWEEN '2025-01-05' AND '2025-01-08') OR journey IS NULL AND at BETWEEN '2025-01-05' AND '2025-01-08') GROUP BY 1 ORDER BY 1;
-- latest_per_account
SELECT DISTINCT ON (account) account, id, at, used FROM quota WHERE span = 'short' ORDER BY account, at DESC, id DESC;
-- last_days_by_hour
SELECT day, hr, sum(signups), sum(taps) FROM advert WHERE day > date '2025-02-08' - interval '2 days' AND (verdict = 'ok' OR verdict IS NULL) GROUP BY day, hr ORDER BY day, hr;
-- document_measures
SELECT day, doc->'by'->'family'->>'label', sum((doc->'of'->>'units')::numeric), sum((doc->'of'->>'price')::numeric) FROM fact GROUP BY 1, 2;
-- sent_today
SELECT channel, form, outcome, count(*) FROM message WHERE sender = '00000000-0000-0000-0000-000000000001' AND at >= '2025-02-06' AND mode <> 'trial' GROUP BY 1, 2, 3;
-- paper_list
SELECT DISTINCT p.id, p.title, p.words, p.filed, count(r.id) FROM paper p LEFT JOIN remark r ON r.paper = p.id GROUP BY p.id ORDER BY p.filed DESC, p.id LIMIT 50;
-- buyers_by_day
SELECT date_trunc('day', at), count(DISTINCT shopper_id) FROM sale WHERE shop = 1 AND at BETWEEN '2026-02-01' AND '2026-03-15' GROUP BY 1;
-- best_shoppers
SELECT p.id, p.name, p.note, count(s.id), sum(s.total) AS t FROM shopper p LEFT JOIN sale s ON s.shopper_id = p.id GROUP BY p.id ORDER BY t DESC NULLS LAST, p.id LIMIT 25;
-- few_sales_joined
SELECT left(p.note, 1), count(*) FROM sale s JOIN shopper p ON p.id = s.shopper_id WHERE s.total BETWEEN 10 AND 11 GROUP BY 1;
-- sales_by_host
SELECT regexp_replace(link, '^https://([^/]+)/.*$', '\1'), count(*) FROM sale WHERE id <= 200000 GROUP BY 1;
-- sales_search
SELECT shop, count(*), sum(total) FROM sale WHERE link ILIKE '%host3%' GROUP BY 1;
-- totals_with_median
SELECT shop, sum(total), count(DISTINCT shopper_id), percentile_cont(0.5) WITHIN GROUP (ORDER BY total) FROM sale GROUP BY 1;
