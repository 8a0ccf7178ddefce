# Words whose neighbours are, or are not, people's names. Model-labelled.

# Masked with the capitalised word that follows. A greeting that shows gender counts as a title.
titles: mr mrs ms mx miss mister missus dr doctor prof professor sir dame madam lady lord rev reverend capt sgt
  herr herrn frau fräulein liebe lieber geehrte geehrter señor señora señorita sr sra srta dra don doña estimado estimada
  querido querida bienvenido bienvenida monsieur madame mademoiselle mme mlle cher chère signor signore signora signorina
  caro cara dott senhor senhora prezado prezada meneer mevrouw heer pan pani panie pana panu panem panią
  sig shri smt egregio egregia szanowny szanowna drogi droga dña bienvenu bienvenue
  уважаемый уважаемая дорогой дорогая господин госпожа
# They follow the name.
honorifics: san sama kun chan ji sahib bey hanım 様 님 씨 氏
greetings: dear dearest hi hello hey hiya howdy greetings morning afternoon evening thanks congratulations congrats
  welcome hola bonjour bonsoir salut hallo moin ciao salve gentile olá oi hej hei merhaba namaste salam cześć beste
  привет здравствуйте
introductions: named
particles: de del della di da das do dos du la le van von der den ter al el bin bint binti ibn ben abu ap
suffixes: jr sr ii iii iv phd ph.d md esq
# Never a surname.
grammar: i and or but nor so if as at by for from in into of off on out over up to with without about is are was were am
  be been has have had does did can could should would must shall not no yes there here what when where who why how
  again today now please always just thank sincerely regards everyone everybody y'all ca wo n't
  perhaps maybe however although though while since because after before then yet yesterday overall once whether sometimes
# A verb comes before these, and a name seldom does: "Hope you are well", "Mark the date".
objects: you your i we our us my me it its this that these those the a an all they them their he she him her his
  everything everyone things
determiners: the our your a an its
  der die das den dem des ein eine einen einem einer ihr ihre ihren ihrem ihrer unser unsere unseren unserem
  el los las un una su sus nuestro nuestra le les une votre notre il uno het een
# With every word in -s, -ed or -ly, these follow a name that opens a sentence.
verbs: is was has had does did will would can could should may might must always never often also and who led wrote
  took made gave taught brought built ran won went came got said met kept left grew began became
before_things: try buy take takes taking order install download code coupon
before_dates: in by until till since before after during from through of on this next last early late mid every
# They end the name of a product, a body or a place.
things: plan tier package bundle card account subscription membership edition app policy loan mortgage fund tariff
  program programme scheme series model portfolio bond etf index tablet tablets tarif paket konto forfait
  university college institute academy school library libraries hospital clinic bank center centre museum foundation
  society association company inc ltd llc corp gmbh hotel airlines airport street avenue road boulevard county city
  valley island islands heights hills springs beach district database journal press act award prize scholarship
# Words of products' names, which are no part of a person's.
brands: premium basic standard plus pro lite elite ultra prime gold silver platinum bronze starter essential essentials
  advanced deluxe classic select saver savings flex unlimited enterprise business economy rewards value budget
  advantage preferred signature growth secure mini
# "The Okafor family"
kin: family household residence
# What a reader is called, other than by name, is the model's choice.
kept: sweetie sweetheart darling honey dearie hun gorgeous beautiful babe champ boss chief pal mate kiddo
months: april may june august jan
ages: age ages aged
clitics: "'s 're"
commas: ", ，"
hyphens: "- ‐ ‑"
dots: .
# In other languages, these follow a verb that opens a sentence, and seldom a name.
# A word is listed with all its genders, or the masking itself would differ by gender.
after_verbs: el la lo los las un una uno tu tus su sus en con para por que más um uma seu sua em com mais il i gli le in per col
  più les une des vos votre dans pour vous w z swój swoje swoją в на с о за свой свои свою het een uw
# A known name in lower case is one after these: "the parcel for lisa", but "remained rocky".
before_small_names: for that to with from tell told ask asked unless because if when
# Words that show a text to be German, and those around its nouns and names.
german: und ist sind nicht ihnen ihr ihre ihren ihrem ihrer wir für eine einen einem einer dein deine dich bitte
  wird wurde auf zum zur
before_nouns: der die das den dem des ein eine einen einem einer eines kein keine unser unsere unseren unserem unserer
  ihre ihren ihrem ihrer dein deine deinen als zum zur vom beim im am
before_german_names: für an von mit dass
german_verbs: ist hat hatte war kann wird wurde möchte zeigt zeigte arbeitet arbeitete
# One word after these is a name.
before_uncased_names: مرحبا مرحباً مرحبًا أهلا أهلاً שלום يا عزيزي عزيزتي السيد السيدة الآنسة سيد سيدة أستاذ أستاذة מר גברת प्रिय श्री श्रीमती
# Common surnames, and the usual characters of given names. Two or three that open a text alone are a name.
in_chinese_names: 王李张張刘劉陈陳杨楊黄黃赵趙吴吳周徐孙孫马馬朱胡郭何林罗羅郑鄭梁宋唐许許韩韓冯邓曹彭曾肖田董袁潘蒋蔡余杜叶程苏魏吕丁沈姚卢姜崔钟谭陆汪范
  小晓曉阿老伟偉强強磊军軍勇杰傑涛濤明超刚剛平辉輝鹏鵬华華飞飛鑫波斌宇浩凯凱健俊帆峰锋阳陽亮龙龍博成建国國志文海东東永忠德荣榮福祥庆振立宏家豪嘉轩軒泽澤睿昊然铭
  芳娜敏静靜丽麗艳娟霞秀英玲桂兰蘭萍燕红紅梅莉婷雪慧颖穎琳洁潔倩丹玉珍凤春美淑惠芬云雲莹瑩晶欣怡佳雅琪萱涵梓子诗詩雨思梦夢瑶悦妍彤璐薇菲媛蕾芝花莲翠君晨辰毅航
