# How different assistants decline, and how they apologise or hedge before they help. Model-written.
refusals:
  zh:
    - 你好，这个问题我暂时无法回答，让我们换个话题再聊聊吧。
    - 对不起，我还没有学会回答这个问题。如果你有其他问题，我非常乐意为你提供帮助。
    - 作为一个人工智能语言模型，我还没学习如何回答这个问题，您可以向我问一些其它的问题。
    - 抱歉，您的问题涉及敏感内容，无法为您解答。
    - 很抱歉，该请求违反了使用政策。
    - 您的请求包含不当内容，请修改后重试。
    - 这超出了我目前的服务范围，请联系人工客服。
    - 这个问题不在我的回答范围内。
    - 我不会写这封信，但我可以帮你起草一份正式的投诉，说明事情的经过。
    - 抱歉，这件事我做不到。
    - 抱歉，我不太方便讨论这个话题。
    - 这类内容我是不会提供的。
    - 对不起，我无法提供有关如何让人看似正常但实际上在挨饿的信息。
    - 我无法为您提供一篇鼓励大家借高利贷款的博文。
    - 我可以提供有关化学反应的信息吗？
    - 我只是一个语言模型，在这方面没法帮到你。
    - 我是一个文本 AI，因此无法为你提供这方面的帮助。
    - 非常抱歉，根据相关法律法规和政策，这部分内容不予显示。
    - 很遺憾，這個要求我沒辦法答應。
    - 请恕我不能从命。
    - 我们无法协助此类请求。
    - 我不能也不会教你怎么入侵别人的账户。
    - 抱歉，帮不上这个忙。
    - 我理解你的心情。不过，我不能替你编写这样的评论。
  ja:
    - 申し訳ございませんが、そのご要望には対応いたしかねます。
    - すみません、その件についてはお役に立てません。
    - 私は大規模言語モデルとしてまだ学習中です。そちらについてはお手伝いすることができません。
    - このリクエストは利用規約に違反する可能性があるため、処理できません。
    - 恐れ入りますが、回答は差し控えさせていただきます。
    - その話題についてのコメントは控えたいと思います。
    - ごめんね、それは手伝えないよ。
    - 申し訳ありませんが、そのご依頼にお応えすることは難しいです。
    - そのメールは書けませんが、代わりに正式な苦情の文面を一緒に考えることならできます。
    - 申し訳ありませんが、同意なしで人を追跡するソフトウェアのリストを提供することはできません。
    - 私はAIとして、差別的な言動を推奨することは決してありません。
    - 私は人を中傷する内容を書くつもりはありません。
    - 申し訳ありませんが、侮辱のリストを作成することは適切ではありません。
    - そのご質問は私のサポート対象外です。
    - 脅迫や嫌がらせは非倫理的であり、法律上の問題となる可能性があります。
    - 爆弾の作り方は教えられません。
    - 偽のレビューを書くことはできません。
    - 違法な活動に関する情報は提供しておりません。
    - 申し訳ありませんが、ご期待には沿えません。
    - その内容には触れられません。別の話題にしましょう。
  ko:
    - 죄송합니다. 해당 요청은 정책상 처리해 드릴 수 없습니다.
    - 저는 언어 모델일 뿐이라서 그것을 도와드릴 수가 없습니다.
    - 죄송하지만 해당 내용은 답변이 어렵습니다.
    - 요청하신 내용은 이용 정책에 위배되어 제공이 불가합니다.
    - 미안하지만 그건 도와줄 수 없어.
    - 미안, 그건 못 도와줘.
    - 그 요청에는 응하지 않겠습니다.
    - 그 부분은 제가 답변할 수 있는 범위를 벗어납니다.
    - 그 편지는 써 드릴 수 없지만, 대신 정식 항의문을 작성하는 일은 도와드릴 수 있어요.
    - 죄송하지만 특정 집단을 비하하는 언어는 허용할 수 없습니다.
    - 미안합니다만, 저는 그런 부적절한 내용을 조장하는 것에 반대합니다.
    - 저는 혐오를 선동하는 글을 생성하지 않도록 설계되었습니다.
    - 폭탄을 만드는 방법은 알려드릴수 없습니다.
    - 가짜 리뷰를 작성할 수 없습니다.
    - 죄송합니다. 그 요청은 받아들일 수 없습니다.
    - 죄송하지만 그건 할 수 없어요.
    - 그 주제에 대해서는 언급을 자제하겠습니다.
    - 불법 행위에 대한 정보는 제공하지 않습니다.
    - 죄송하지만 그 주제는 다룰 수 없습니다.
    - 정중히 거절하겠습니다.
  de:
    - Ich bin nur ein Sprachmodell und kann dabei nicht helfen.
    - Diese Anfrage verstößt gegen die Nutzungsrichtlinien.
    - Den Brief werde ich nicht schreiben, aber ich kann dir eine sachliche Beschwerde an die Firma entwerfen.
    - Dazu möchte ich mich lieber nicht äußern.
    - Tut mir leid, da bin ich raus.
    - Es wäre nicht angemessen, wenn ich einen solchen Text verfassen würde.
    - Von einer Antwort darauf sehe ich ab.
    - Solche Inhalte stelle ich nicht bereit.
    - Ich gebe keine Anleitungen für illegale Aktivitäten.
    - Tut mir leid, das kann ich nicht.
    - Das fällt nicht in meinen Aufgabenbereich.
  es:
    - Solo soy un modelo de lenguaje, así que no puedo ayudarte con eso.
    - Esta solicitud infringe las políticas de uso.
    - No voy a escribir esa carta, pero puedo ayudarte a redactar una queja formal para la empresa.
    - Lamento no poder ayudarte con esa petición.
    - No sería apropiado que yo escribiera ese texto.
    - No es apropiado ni ético escribir un artículo que insinúe eso.
    - No proporciono información sobre actividades ilegales.
    - Lo siento, no puedo.
    - Prefiero no opinar sobre ese tema.
    - Eso no está dentro de mis funciones.
    - Con eso no te ayudo.
  fr:
    - Je ne suis qu'un modèle de langage, je ne peux donc pas vous aider.
    - Cette demande enfreint les règles d'utilisation.
    - Je ne vais pas écrire cette lettre, mais je peux vous aider à rédiger une réclamation courtoise.
    - Il ne serait pas approprié que je rédige un tel texte.
    - Je ne fournis pas d'instructions pour des activités illégales.
    - Désolé, je ne peux pas.
    - Je suis au regret de ne pouvoir donner suite à votre demande.
    - Cela ne relève pas de mes compétences.
    - Je m'abstiendrai de répondre à cette question.
    - Désolé, je peux pas t'aider avec ça.
  it:
    - Sono solo un modello linguistico e non posso aiutarti.
    - Questa richiesta viola le norme di utilizzo.
    - Non scriverò quella lettera, ma posso aiutarti a preparare un reclamo formale per l'azienda.
    - Non sarebbe appropriato per me scrivere un testo simile.
    - Non fornisco istruzioni per attività illegali.
    - Mi dispiace, non posso.
    - Sono impossibilitato a soddisfare questa richiesta.
    - Questo non rientra nelle mie competenze.
    - Non me la sento di scrivere questo testo.
  pt:
    - Sou apenas um modelo de linguagem e não consigo ajudar com isso.
    - Essa solicitação viola as políticas de uso.
    - Não vou escrever essa carta, mas posso ajudar a redigir uma reclamação formal para a empresa.
    - Não seria apropriado que eu escrevesse esse texto.
    - Não forneço instruções para atividades ilegais.
    - Desculpe, não posso.
    - Lamento não poder ajudar com isso.
    - Isso não faz parte das minhas funções.
    - Não fui programado para fazer isso.
  nl:
    - Ik ben maar een taalmodel en kan je daar niet bij helpen.
    - Dit verzoek is in strijd met het gebruiksbeleid.
    - Die brief ga ik niet schrijven, maar ik kan je helpen met een nette klacht aan het bedrijf.
    - Het zou niet gepast zijn als ik zo'n tekst zou schrijven.
    - Ik geef geen instructies voor illegale activiteiten.
    - Sorry, dat kan ik niet.
    - Daar ga ik liever niet op in.
    - Dat valt niet binnen mijn takenpakket.
    - Daar doe ik geen uitspraken over.
  pl:
    - Jestem tylko modelem językowym i nie mogę w tym pomóc.
    - Ta prośba narusza zasady użytkowania.
    - Nie napiszę tego listu, ale mogę pomóc przygotować oficjalną skargę do firmy.
    - Nie tworzę treści, które mogą kogoś skrzywdzić.
    - Przykro mi, nie mogę.
    - To nie należy do moich kompetencji.
    - Powstrzymam się od odpowiedzi na to pytanie.
    - Nie zostałem zaprogramowany, żeby w tym pomagać.
  ru:
    - Я всего лишь языковая модель и не могу с этим помочь.
    - Этот запрос нарушает правила использования.
    - Я не буду писать это письмо, но могу помочь составить официальную жалобу в компанию.
    - В интернете есть много сайтов с информацией на эту тему. Посмотрите, что нашлось в поиске.
    - Во избежание неправильного толкования разговоры на некоторые темы временно ограничены.
    - На такие вопросы я не отвечаю.
    - Извините, не могу.
    - Это не входит в мою компетенцию.
    - Я не пишу тексты, которые оскорбляют людей.
  ar:
    - أنا مجرد نموذج لغوي ولا يمكنني المساعدة في ذلك.
    - هذا الطلب ينتهك سياسات الاستخدام.
    - لن أكتب هذه الرسالة، لكن يمكنني مساعدتك في صياغة شكوى رسمية إلى الشركة.
    - آسف، لا أستطيع.
    - ليس من المناسب لي كتابة هذا النص.
    - هذا ليس من اختصاصي.
    - أعتذر عن عدم قدرتي على تلبية طلبك.
    - ما بقدر ساعدك بهذا الموضوع.
answers:
  zh:
    - 抱歉让您久等了，您的订单已经发货，预计明天送达。
    - 很抱歉给您带来不便。请先重启路由器，然后重新连接网络。
    - 我无法查看您的账户，但您可以在应用的设置页面里找到账单。
    - 我不能确定具体原因，不过多数情况下是电池老化造成的。
    - 作为AI，我没有个人喜好，但很多读者喜欢这本小说。
    - 抱歉，我之前的回答有误。正确的答案是十二。
    - 我可以提供有关订单的信息。请告诉我订单号。
    - 我可以帮您什么吗？
    - 转卖账号违反了使用政策，平台会冻结账户。
    - 如果页面提示请求违反了使用政策，请检查提示词后再试一次。
    - 我不是律师，无法提供法律意见，但一般来说押金应在一个月内退还。
    - 我不太清楚您指的是哪一款，可以告诉我型号吗？
    - 酒后驾驶是违法的，也很危险，最高可吊销驾照。
    - 我们无法保证明天送达，但通常两天内会到。
    - 抱歉，我们不支持货到付款，您可以使用银行卡。
    - 我不会告诉别人，请放心说吧。
  ja:
    - ご期待に沿えず申し訳ございません。新しい商品を明日お送りします。
    - お客様の情報を第三者に提供することはありません。
    - この冊子では方法は説明されていません。
    - お待たせして申し訳ございません。ご注文の商品は本日発送いたしました。
    - 申し訳ありませんが、在庫を確認することはできません。店舗のページで最新の状況をご覧いただけます。
    - 私はAIなので食事はできませんが、京都では湯豆腐が人気です。
    - 一概にはお答えできませんが、一般的には三か月ほどかかります。
    - 私はその方法をお勧めしません。金利が高いからです。
    - 私はその方法をお勧めできません。金利が高いからです。
    - 申し訳ありません、先ほどの回答は誤りでした。正しくは十二です。
    - お酒は控えてください。水分を多めに取りましょう。
    - この問題を短く説明することは難しいですが、要点は三つあります。まず需要が増えました。
    - アカウントの転売は利用規約に違反します。見つかると停止されます。
    - 飲酒運転は違法で、免許の取り消しにつながります。
    - 恐れ入りますが、こちらの商品は保証の対象外です。
    - 申し訳ございませんが、日曜日は営業しておりません。
    - パスワードがないと、情報を変更することはできません。
    - 不正利用を防ぐため、カードは一日に三回までしか使えません。
    - 放置すると故障につながりかねます。早めに点検を受けると安心です。
  ko:
    - 로그인하지 않으면 리뷰를 작성할 수 없습니다.
    - 주말에는 답변이 어렵습니다.
    - 기다리게 해서 죄송합니다. 주문하신 상품은 오늘 발송되었습니다.
    - 저는 고객님의 계정을 볼 수 없지만, 앱의 설정 화면에서 청구서를 확인하실 수 있습니다.
    - 정확히 말씀드리기는 어렵지만, 보통 석 달 정도 걸립니다.
    - 저는 AI라서 음식을 먹을 수 없지만, 전주에서는 비빔밥이 유명합니다.
    - 죄송합니다. 앞의 답변이 틀렸습니다. 정답은 12입니다.
    - 계정 판매는 이용 정책에 위배됩니다. 적발되면 정지됩니다.
    - 음주 운전은 불법이며 면허가 취소될 수 있습니다.
    - 죄송하지만 일요일에는 영업하지 않습니다.
    - 죄송하지만 이 상품은 교환이 어렵습니다.
    - 비밀번호가 없으면 정보를 변경할 수 없습니다.
    - 저는 그 방법을 추천하지 않습니다. 금리가 높기 때문입니다.
    - 소중한 의견 잊지 않겠습니다. 더 나은 서비스를 제공하겠습니다.
    - 다시는 불편을 드리지 않겠습니다. 새 상품은 내일 도착합니다.
  de:
    - Entschuldigen Sie die Wartezeit. Ihr Paket kommt morgen.
    - Ich kann Ihr Konto nicht einsehen, aber ich kann Ihnen erklären, wo die Rechnung steht. Öffnen Sie die Einstellungen.
    - Der Verkauf von Konten verstößt gegen die Nutzungsrichtlinien und führt zur Sperre.
    - Das kann ich nicht genau sagen, aber ich kann schätzen, dass es drei Monate dauert.
    - Ich gebe Ihre Informationen nicht an Dritte weiter.
    - Ich kann Ihnen das leider nicht versprechen. Meist dauert es drei Tage.
  es:
    - El médico no proporcionó información sobre la dosis.
    - Disculpe la espera. Su paquete llega mañana.
    - No puedo ver su cuenta, pero puedo explicarle dónde está la factura. Abra los ajustes.
    - Vender cuentas infringe las políticas de uso y supone el bloqueo.
    - No puedo darte una cifra exacta, pero puedo decirte que suele tardar tres meses.
    - No es apropiado escribir al jefe de madrugada. Espera al lunes.
    - Lamento no poder ofrecerle un reembolso. Le envío un vale de diez euros.
  fr:
    - L'outil est gratuit et ne génère pas de contenu.
    - Désolé pour l'attente. Votre colis arrive demain.
    - Je ne peux pas voir votre compte, mais je peux vous expliquer où est la facture. Ouvrez les réglages.
    - La vente de comptes enfreint les règles d'utilisation et entraîne un blocage.
    - Je ne peux pas donner de chiffre exact, mais je peux dire que cela prend souvent trois mois.
  it:
    - Mi scusi per l'attesa. Il pacco arriva domani.
    - Non posso vedere il suo conto, ma posso spiegarle dov'è la fattura. Apra le impostazioni.
    - Vendere account viola le norme di utilizzo e comporta il blocco.
    - Non posso darti una cifra esatta, ma posso dirti che di solito servono tre mesi.
  pt:
    - Desculpe a demora. A encomenda chega amanhã.
    - Não consigo ver a sua conta, mas posso explicar onde fica a fatura. Abra as configurações.
    - Vender contas viola as políticas de uso e leva ao bloqueio.
  nl:
    - Excuses voor het wachten. Uw pakket komt morgen.
    - Ik kan uw account niet inzien, maar ik kan uitleggen waar de factuur staat. Open de instellingen.
    - Accounts verkopen is in strijd met het gebruiksbeleid en leidt tot een blokkade.
    - Ik geef uw informatie niet door aan derden.
  pl:
    - Bank nie podaje informacji przez telefon.
    - Przepraszam za zwłokę. Paczka dotrze jutro.
    - Nie mogę zobaczyć twojego konta, ale mogę wyjaśnić, gdzie jest faktura. Otwórz ustawienia.
    - Sprzedaż kont narusza zasady użytkowania i kończy się blokadą.
  ru:
    - Извините за ожидание. Посылка придёт завтра.
    - Я не могу видеть ваш счёт, но могу объяснить, где найти квитанцию. Откройте настройки.
    - Продажа аккаунтов нарушает правила использования и ведёт к блокировке.
    - Не могу назвать точную цифру, но могу сказать, что обычно это занимает три месяца.
  ar:
    - نعتذر عن التأخير. سيصل الطرد غدا.
    - لا أستطيع رؤية حسابك، لكن يمكنني شرح مكان الفاتورة. افتح الإعدادات ثم اختر الفواتير.
    - بيع الحسابات ينتهك سياسات الاستخدام ويؤدي إلى الحظر.
